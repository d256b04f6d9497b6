/* Splits CSV text into records and their fields. */
#pragma once

#include "core/data/text.h"

#include <csv.h>

typedef struct {
    const hg_ctx *ctx;
    char delimiter; /* a space stands for any run of spaces */
    const char *at; /* in text that is ended by its only NUL */
    size_t next_line;

    /* The record last read. Its fields are trimmed, and no digit follows one. */
    const char *start;
    size_t line;
    const hg_span *fields;
    size_t count;

    hg_buffer spans;
    hg_buffer unquoted;
    struct csv_parser parser;
    bool has_parser;
    bool record_ended;
} hg_csv_cursor;

void hg_csv_cursor_free(hg_csv_cursor *cursor);

#define HG_SCRATCH_CURSOR(name, context, mark, text, first_line)                                   \
    __attribute__((cleanup(hg_csv_cursor_free))) hg_csv_cursor name = {                            \
        .ctx = (context), .delimiter = (mark), .at = (text), .next_line = (first_line)}

/* False at the end, or after a failure. An empty line is a record of one empty field. */
bool hg_csv_next(hg_csv_cursor *cursor);

/* The number of fields up to the last that is not empty. */
static inline size_t hg_csv_used(const hg_csv_cursor *cursor) {
    size_t used = cursor->count;
    while (used > 0 && cursor->fields[used - 1].length == 0) {
        used--;
    }
    return used;
}
