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

enum { HG_MOST_FOOTER_ROWS = 30 };

/* Whether a cell says that its row sums up the others. */
bool hg_csv_is_total(hg_span text);

/* Once every record is a row of cells: takes out units and footers, and settles `header`, `names`
 * and `blank_columns`. `footer` is the line at which notes were already cut off, or 0. */
bool hg_csv_tidy(const hg_ctx *ctx, hg_table *table, hg_said header, size_t footer);
