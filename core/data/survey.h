/* What each column of a table holds, and so how its numbers are to be read. */
#pragma once

#include "core/data/schema.h"

typedef enum {
    HG_COLUMN_NUMBERS,
    HG_COLUMN_FLAWED_NUMBERS, /* mostly numbers, with some other text */
    HG_COLUMN_TEXT,
    HG_COLUMN_DATES,
    HG_COLUMN_EMPTY,
} hg_column_kind;

typedef struct {
    uint32_t counts[HG_MEANINGS];
    uint8_t signs; /* of any of its numbers */
} hg_tally;

typedef struct {
    const hg_table *table;
    hg_rows rows;
    const hg_tally *tallies; /* NULL when the table holds only exact numbers */
    char decimal;            /* the mark that every column which shows one agrees on, or 0 */
} hg_survey;

bool hg_survey_table(const hg_ctx *ctx, hg_arena *arena, const hg_table *table, hg_rows rows,
                     hg_survey *out);
hg_column_kind hg_survey_kind(const hg_survey *survey, size_t column);
/* The first row whose number in the column has one of `signs`. There must be one. */
size_t hg_survey_find(const hg_survey *survey, size_t column, uint8_t signs);

/* Settles how to read the column's numbers, and warns if that is a guess. `feature` and `schema`
 * are NULL unless a model is to read them. */
hg_notation hg_survey_notation(const hg_ctx *ctx, const hg_survey *survey, size_t column,
                               const hg_schema *schema, const hg_feature *feature);

/* The number that a cell is, NaN if it is missing, or infinity if it cannot serve as one. */
static inline double hg_table_number(const hg_table *table, hg_cell cell, char decimal) {
    hg_reading reading = hg_table_read(table, cell);
    bool comma = decimal == ',';
    if (reading.meaning > HG_IS_MISSING ||
        (table->decimal && (reading.signs & (comma ? HG_SHOWS_POINT : HG_SHOWS_COMMA)))) {
        return INFINITY;
    }
    return reading.signs & (comma ? HG_DOUBTS_POINT : HG_DOUBTS_COMMA) ? reading.if_grouped
                                                                       : reading.value;
}

/* A wide sparse table is summarised only this far. */
enum { HG_MAX_SPARSE_SUMMARY = 1000 };

typedef struct hg_column_summary {
    hg_column_kind kind;
    size_t missing;
} hg_column_summary;

size_t hg_summary_width(const hg_table *table);
/* Fills `summary`, for a table that is to be stored and described again and again. */
bool hg_table_summarise(const hg_ctx *ctx, hg_table *table);
