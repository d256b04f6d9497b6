/* Reads what a row has besides its features: its label, weight, fold and group.
 *
 * Each function gives an entry for each chosen row. */
#pragma once

#include "core/data/labels.h"
#include "core/data/levels.h"

/* Finds the classes, and gives each row's class, or -1 if it has no label. */
int32_t *hg_read_labels(const hg_ctx *ctx, hg_arena *arena, hg_column column, hg_rows rows,
                        hg_classes *classes);
/* The same for a model's classes. A label that is not among them is an error. */
int32_t *hg_read_known_labels(const hg_ctx *ctx, hg_arena *arena, hg_column column, hg_rows rows,
                              const hg_classes *classes);

/* For every row: finite, not negative, and not all 0. */
double *hg_read_weights(const hg_ctx *ctx, hg_arena *arena, hg_column column);
/* Folds are numbered in the order of their values, and groups in the order first seen. */
int32_t *hg_read_split(const hg_ctx *ctx, hg_arena *arena, hg_column column, hg_rows rows,
                       hg_role role, int32_t *count);
