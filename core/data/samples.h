/* Labelled rows, ready to learn from or to be scored against. */
#pragma once

#include "core/data/labels.h"
#include "core/data/schema.h"

/* Rows without a label or of weight 0 are absent, and so are classes and categories that only they
 * had. Every array has an entry for each row of `frame`. */
typedef struct {
    hg_schema schema;
    hg_classes classes;
    hg_matrix frame;
    const int32_t *y;
    const double *weights; /* all 1 unless given */
    const uint32_t *rows;  /* each row's place in the table as sent, from 0 */
    size_t rows_sent;
    const int32_t *folds; /* given folds, renumbered from 0 in the order of their values; or NULL */
    int32_t n_folds;
    const int32_t *groups; /* renumbered from 0 in the order first seen; or NULL */
    int32_t n_groups;
} hg_samples;

/* Where labels, weights, folds or groups come from: a column, a list, or neither. */
typedef struct {
    const char *column; /* a name or an index */
    const hg_table *list;
} hg_source;

/* Columns, each by name or index. `items` is NULL when the option was not given. */
typedef struct {
    const char *const *items;
    size_t count;
} hg_column_list;

/* What the user said about a table. All zeros leaves everything to be inferred. */
typedef struct {
    hg_source sources[HG_ROLES];
    hg_column_list drop;
    hg_column_list categorical;
    hg_column_list features;
    bool as_is; /* every column without a role is a feature, and a number */
} hg_choices;

/* These take a view from hg_table_settle_for(). Nothing that they give points into the table, but
 * for a frame that is the table's own cells. */

bool hg_check_has_rows(const hg_ctx *ctx, const hg_table *table);
bool hg_check_list_length(const hg_ctx *ctx, const hg_table *table, hg_role role,
                          const hg_table *list);

/* Samples to fit, with the schema and the classes that the table suggests. */
bool hg_samples_infer(const hg_ctx *ctx, hg_arena *arena, const hg_table *table,
                      const hg_choices *choices, hg_samples *out);
/* Samples to score a model against. */
bool hg_samples_match(const hg_ctx *ctx, hg_arena *arena, const hg_table *table,
                      const hg_choices *choices, const hg_schema *schema, const hg_classes *classes,
                      hg_samples *out);
/* The schema and the frame alone, of a table that needs no labels. */
bool hg_samples_unlabelled(const hg_ctx *ctx, hg_arena *arena, const hg_table *table,
                           const hg_choices *choices, hg_samples *out);
