#include "core/data/survey.h"

static hg_column_kind kind_of(const hg_tally *tally) {
    const uint32_t *counts = tally->counts;
    size_t words = (size_t)counts[HG_IS_TEXT] + counts[HG_IS_DATE] + counts[HG_IS_NESTED];
    if (words == 0) {
        return counts[HG_IS_NUMBER] || counts[HG_IS_BOOLEAN] ? HG_COLUMN_NUMBERS : HG_COLUMN_EMPTY;
    }
    if (counts[HG_IS_NUMBER] > words) {
        return HG_COLUMN_FLAWED_NUMBERS;
    }
    return 2 * (size_t)counts[HG_IS_DATE] > words + counts[HG_IS_NUMBER] + counts[HG_IS_BOOLEAN]
               ? HG_COLUMN_DATES
               : HG_COLUMN_TEXT;
}

static char shown_decimal(uint8_t signs) {
    signs &= HG_SHOWS_POINT | HG_SHOWS_COMMA;
    return (char)(signs == HG_SHOWS_POINT ? '.' : signs == HG_SHOWS_COMMA ? ',' : 0);
}

/* Counts all but the numbers, which are most cells, and are whatever is left in the end. */
static inline void tally_cell(const hg_table *table, hg_cell cell, hg_tally *tally) {
    if (cell.style >= HG_CELL_COMMA) {
        tally->signs |= hg_read_cell(cell).signs;
    } else if (cell.style != HG_CELL_EXACT || isnan(cell.value)) {
        hg_reading reading = hg_table_read(table, cell);
        tally->counts[reading.meaning]++;
        tally->signs |= reading.signs;
    }
}

static hg_tally *take_tallies(const hg_ctx *ctx, hg_arena *arena, const hg_table *table,
                              hg_rows rows, size_t width) {
    hg_tally *tallies = HG_NEW(ctx, arena, hg_tally, width);
    for (size_t i = 0; tallies && i < rows.count && hg_ok(ctx); i++) {
        hg_row row = hg_matrix_row(&table->cells, hg_rows_at(rows, i));
        if (table->styles) {
            const uint8_t *styles = table->styles + (row.values - table->cells.values);
            for (size_t column = 0; column < width; column++) {
                tally_cell(table, (hg_cell){row.values[column], styles[column]}, &tallies[column]);
            }
            continue;
        }
        for (size_t at = 0; at < row.count; at++) {
            if (isnan(row.values[at]) && hg_row_column(&row, at) < width) {
                tallies[hg_row_column(&row, at)].counts[HG_IS_EMPTY]++;
            }
        }
    }
    for (size_t column = 0; tallies && column < width; column++) {
        uint32_t *counts = tallies[column].counts;
        counts[HG_IS_NUMBER] = (uint32_t)rows.count;
        for (hg_meaning meaning = HG_IS_NUMBER + 1; meaning < HG_MEANINGS; meaning++) {
            counts[HG_IS_NUMBER] -= counts[meaning];
        }
    }
    return hg_ok(ctx) ? tallies : NULL;
}

bool hg_survey_table(const hg_ctx *ctx, hg_arena *arena, const hg_table *table, hg_rows rows,
                     hg_survey *out) {
    *out = (hg_survey){.table = table, .rows = rows};
    if (!table->styles) {
        return true;
    }
    out->tallies = take_tallies(ctx, arena, table, rows, table->cells.cols);
    uint8_t signs = 0;
    for (size_t column = 0; out->tallies && column < table->cells.cols; column++) {
        if (kind_of(&out->tallies[column]) == HG_COLUMN_NUMBERS) {
            signs |= out->tallies[column].signs;
        }
    }
    out->decimal = shown_decimal(signs);
    return out->tallies != NULL;
}

hg_column_kind hg_survey_kind(const hg_survey *survey, size_t column) {
    if (survey->tallies) {
        return kind_of(&survey->tallies[column]);
    }
    for (size_t i = 0; i < survey->rows.count; i++) {
        if (!isnan(hg_table_cell(survey->table, hg_rows_at(survey->rows, i), column).value)) {
            return HG_COLUMN_NUMBERS;
        }
    }
    return HG_COLUMN_EMPTY;
}

size_t hg_survey_find(const hg_survey *survey, size_t column, uint8_t signs) {
    for (size_t i = 0;; i++) {
        size_t row = hg_rows_at(survey->rows, i);
        if (hg_table_read(survey->table, hg_table_cell(survey->table, row, column)).signs & signs) {
            return row;
        }
    }
}

static void warn_of_doubt(const hg_ctx *ctx, const hg_survey *survey, size_t column, char decimal,
                          const char *why) {
    enum { MOST_WARNINGS = 10 }; /* in a wide table, the first few columns make the point */
    if (!ctx->warnings || ctx->warnings->count >= MOST_WARNINGS) {
        return;
    }
    const hg_table *table = survey->table;
    size_t row = hg_survey_find(survey, column, HG_DOUBTS);
    char number[HG_NUMBER_SIZE];
    hg_format_number(hg_table_number(table, hg_table_cell(table, row, column), decimal), number);
    hg_spelling spare;
    hg_warn(ctx, "ambiguous_number",
            "Row %zu, column %s: %s can be read two ways, and was read as %s%s. If the decimal "
            "mark is a %s, send decimal=%c.",
            hg_table_line(table, row), HG_QUOTE(hg_table_name(table, column, &spare)),
            hg_table_quote(table, row, column).text, number, why,
            decimal == ',' ? "point" : "comma", decimal == ',' ? '.' : ',');
}

/* Fitting says nothing of a mark that it never met, in a file that is laid out another way: a model
 * of 1.5 and 2.5 should not make a thousand of the 1,234 in a file with semicolons. */
static bool settled_at_fit(const hg_table *table, uint8_t signs, const hg_schema *schema,
                           const hg_feature *feature) {
    if (!feature || !feature->notation.decimal) {
        return false;
    }
    return (feature->notation.had_points && (signs & HG_DOUBTS_POINT)) ||
           (feature->notation.had_commas && (signs & HG_DOUBTS_COMMA)) ||
           table->delimiter == schema->delimiter;
}

static char resolve_doubt(const hg_ctx *ctx, const hg_survey *survey, size_t column,
                          uint8_t signs) {
    if (shown_decimal(signs)) {
        return shown_decimal(signs);
    }
    const hg_table *table = survey->table;
    if (signs & HG_SHOWS_POINT) {
        hg_fail_cell(ctx, HG_E_INVALID_VALUE, table, hg_survey_find(survey, column, HG_DOUBTS),
                     column,
                     "can be read two ways, since this column has decimal points (row %zu) and "
                     "decimal commas (row %zu). Write all its numbers one way.",
                     hg_table_line(table, hg_survey_find(survey, column, HG_SHOWS_POINT)),
                     hg_table_line(table, hg_survey_find(survey, column, HG_SHOWS_COMMA)));
        return '.';
    }
    if (survey->decimal) {
        if (survey->decimal == ',' && (signs & HG_DOUBTS_POINT)) {
            warn_of_doubt(ctx, survey, column, ',', ", since other columns have decimal commas");
        }
        return survey->decimal;
    }
    bool semicolons = table->delimiter == ';';
    char decimal = semicolons && (signs & HG_DOUBTS_COMMA) ? ',' : '.';
    if (semicolons || (signs & HG_DOUBTS_COMMA)) {
        warn_of_doubt(ctx, survey, column, decimal, "");
    }
    return decimal;
}

hg_notation hg_survey_notation(const hg_ctx *ctx, const hg_survey *survey, size_t column,
                               const hg_schema *schema, const hg_feature *feature) {
    uint8_t signs = survey->tallies ? survey->tallies[column].signs : 0;
    char shown = (char)(shown_decimal(signs) ? shown_decimal(signs) : survey->decimal);
    char decimal;
    if (survey->table->decimal) {
        decimal = survey->table->decimal;
    } else if (!(signs & HG_DOUBTS)) {
        decimal = shown;
    } else if (settled_at_fit(survey->table, signs, schema, feature)) {
        decimal = feature->notation.decimal;
        if (shown && shown != decimal) {
            warn_of_doubt(ctx, survey, column, decimal, ", as such numbers were at fit");
        }
    } else {
        decimal = resolve_doubt(ctx, survey, column, signs);
    }
    return (hg_notation){decimal, signs & (HG_SHOWS_POINT | HG_DOUBTS_POINT | HG_GROUPED),
                         signs & (HG_SHOWS_COMMA | HG_DOUBTS_COMMA | HG_GROUPED)};
}

size_t hg_summary_width(const hg_table *table) {
    size_t width = table->cells.cols - table->blank_columns;
    return hg_is_sparse(&table->cells) ? hg_min(width, HG_MAX_SPARSE_SUMMARY) : width;
}

bool hg_table_summarise(const hg_ctx *ctx, hg_table *table) {
    HG_SCRATCH(scratch);
    hg_table view = hg_table_settle(table);
    size_t width = hg_summary_width(table);
    hg_tally *tallies = take_tallies(ctx, &scratch, &view, (hg_rows){NULL, view.cells.rows}, width);
    hg_column_summary *summary = HG_NEW(ctx, hg_table_arena(table), hg_column_summary, width);
    if (!tallies || !summary) {
        return false;
    }
    for (size_t column = 0; column < width; column++) {
        const uint32_t *counts = tallies[column].counts;
        hg_column_kind kind = kind_of(&tallies[column]);
        summary[column] = (hg_column_summary){
            kind, counts[HG_IS_EMPTY] + (kind == HG_COLUMN_TEXT ? 0 : counts[HG_IS_MISSING])};
    }
    table->summary = summary;
    return true;
}
