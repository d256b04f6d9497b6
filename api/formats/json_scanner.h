/* Walks JSON text without building a tree. Strict, but for Python's NaN and Infinity. */
#pragma once

#include "core/table/builder.h"

typedef struct {
    const hg_ctx *ctx;
    const char *what;  /* the text, as errors call it */
    const char *start; /* UTF-8 */
    const char *end;   /* its only NUL */
    const char *at;
    size_t row; /* of the array being read, from 1; 0 outside any */
    hg_buffer unescaped;
} hg_scanner;

void hg_scanner_free(hg_scanner *scanner);

#define HG_SCRATCH_SCANNER(name, context, called, text)                                            \
    __attribute__((cleanup(hg_scanner_free)))                                                      \
    hg_scanner name = {.ctx = (context),                                                           \
                       .what = (called),                                                           \
                       .start = (text).start,                                                      \
                       .at = (text).start,                                                         \
                       .end = (text).start + (text).length}

/* Fails at the current place with: expected `wanted`. */
bool hg_scan_refuse(const hg_scanner *scanner, const char *wanted);
bool hg_fail_repeated_key(const hg_scanner *scanner, hg_span key);

/* Steps over spaces, and gives the next character. */
static inline char hg_scan_peek(hg_scanner *scanner) {
    const char *at = scanner->at;
    while (*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')) {
        at++;
    }
    scanner->at = at;
    return *at;
}

/* For the array or object that is next, with `close` its closing bracket:
 *     for (bool more = hg_scan_first(s, close); more; more = hg_scan_next(s, close))
 * Both are also false after a failure. */
static inline bool hg_scan_first(hg_scanner *scanner, char close) {
    scanner->at++;
    bool empty = hg_scan_peek(scanner) == close;
    scanner->at += empty;
    return !empty;
}

static inline bool hg_scan_next(hg_scanner *scanner, char close) {
    char next = hg_scan_peek(scanner);
    if (next != ',' && next != close) {
        return hg_scan_refuse(scanner, close == ']' ? "a comma or ]" : "a comma or }");
    }
    scanner->at++;
    return next == ',';
}

/* A member's key and its colon. The key lasts until the next string is scanned. */
bool hg_scan_key(hg_scanner *scanner, hg_span *key);
/* Any value, as a cell. */
bool hg_scan_cell(hg_scanner *scanner, hg_builder *builder, hg_cell *cell);
/* Inside an array, adds plain numbers for as long as a comma follows each and there is room. */
void hg_scan_run_of_numbers(hg_scanner *scanner, hg_builder *builder);
/* Reads the array that is next if it is `cols` cells of the style HG_CELL_EXACT. Otherwise it stops
 * anywhere and returns false, with no failure. */
bool hg_scan_plain_row(hg_scanner *scanner, double *values, size_t cols);
/* Adds each value of the array that is next. */
bool hg_scan_cells(hg_scanner *scanner, hg_builder *builder);
/* Checks any value and steps over it. */
bool hg_scan_skip(hg_scanner *scanner);
/* Fails unless only spaces are left. */
bool hg_scan_end(hg_scanner *scanner);
