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
