/* The different values in a column, so that work on text is done once for each. */
#pragma once

#include "core/data/schema.h"

typedef struct {
    const hg_table *table;
    size_t index;
} hg_column;

/* Cells are the same level only if they are spelled alike. */
typedef struct {
    size_t count;
    const uint32_t *first_rows; /* where in the table each level is first seen, rising */
    int32_t *codes;             /* the level of each chosen row */
} hg_levels;

bool hg_levels_read(const hg_ctx *ctx, hg_arena *arena, hg_column column, hg_rows rows,
                    hg_levels *out);

static inline hg_cell hg_level_cell(hg_column column, const hg_levels *levels, size_t level) {
    return hg_table_cell(column.table, levels->first_rows[level], column.index);
}

/* Levels that mean the same are one category: text is trimmed and composed, True is true, and if
 * all are numbers then 1.0 is 1. */
typedef struct {
    size_t count;
    const char **names; /* in the order first seen */
    bool numeric;       /* every one that is not empty is a number */
    int32_t *codes;     /* the category of each chosen row */
} hg_categories;

/* The names go in `arena` and the codes in `scratch`. */
bool hg_categories_read(const hg_ctx *ctx, hg_arena *arena, hg_arena *scratch, hg_column column,
                        hg_rows rows, hg_categories *out);

/* The cell's position among the feature's categories, or -1. */
int32_t hg_category_find(const hg_ctx *ctx, const hg_feature *feature, const hg_table *table,
                         hg_cell cell, hg_buffer *scratch);
