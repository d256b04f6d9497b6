/* Finds the table in a CSV file, as people lay one out. */
#pragma once

#include "api/formats/format.h"

/* From the first lines alone, before any cell is read. */
typedef struct {
    char delimiter;
    hg_span text; /* from the header or the first row on, without any title */
    size_t line;
    bool row_names; /* the header has no name for the first column, as R writes it */
} hg_csv_layout;

hg_csv_layout hg_csv_find_layout(const hg_ctx *ctx, hg_span text, hg_dialect dialect);
