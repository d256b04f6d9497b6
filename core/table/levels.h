/* The different values in a column, so that work on text is done once for each. */
#pragma once

#include "core/table/table.h"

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
