/* One cell of a table, in nine bytes.
 *
 * Whether 1.50 is a number, a category or a label is not known until the table is used, so a cell
 * keeps its spelling. For the common ways to write a number, a style byte is enough to write it
 * again; any other text goes among the table's strings. */
#pragma once

#include "core/base/number.h"
#include "core/data/text.h"

#include <math.h>

/* These values are stored. */
enum {
    HG_CELL_EXACT,   /* a number with no spelling of its own; NaN is an empty cell */
    HG_CELL_ABSENT,  /* a key that this record lacks; the value is NaN */
    HG_CELL_BOOLEAN, /* 0 or 1 */

    /* The value is a position among the table's strings. */
    HG_CELL_TEXT,
    HG_CELL_LONG_INTEGER, /* more digits than a double holds */
    HG_CELL_NESTED,       /* a JSON array or object */

    /* Add the number of decimals to these. */
    HG_CELL_DECIMALS = 32,
    HG_CELL_COMMA = 1 * HG_CELL_DECIMALS,            /* 12,50 */
    HG_CELL_POINT = 2 * HG_CELL_DECIMALS,            /* 12.50 */
    HG_CELL_EXPONENT = 3 * HG_CELL_DECIMALS,         /* 1.250e+01 */
    HG_CELL_CAPITAL_EXPONENT = 4 * HG_CELL_DECIMALS, /* 1.250E+01 */
    HG_CELL_STYLES = 5 * HG_CELL_DECIMALS,
};

typedef struct {
    double value;
    uint8_t style;
} hg_cell;

static inline bool hg_style_has_string(uint8_t style) {
    return style >= HG_CELL_TEXT && style <= HG_CELL_NESTED;
}

/* A double holds any number of this many digits exactly, and gives them back. */
enum { HG_EXACT_DIGITS = 15 };

/* Steps over digits and adds them to `*whole`, which wraps around if there are over 19. */
static inline const char *hg_scan_digits(const char *at, uint64_t *whole) {
    for (; hg_is_digit(*at); at++) {
        *whole = *whole * 10 + (uint64_t)(*at - '0');
    }
    return at;
}

/* Both terms are exact, so the one division rounds correctly. */
static inline double hg_short_decimal(bool negative, uint64_t digits, size_t decimals) {
    static const double powers[2][HG_EXACT_DIGITS + 1] = {
        {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15},
        {-1e0, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8, -1e9, -1e10, -1e11, -1e12, -1e13,
         -1e14, -1e15}};
    return (double)(int64_t)digits / powers[negative][decimals];
}

/* Reads a number in one of the styles above from `at`, and returns where it ends, or NULL. A NUL
 * must end the text. `comma` is ',' where that may be a decimal mark, and otherwise '.'. */
const char *hg_cell_scan(const char *at, char comma, hg_cell *cell);

typedef struct {
    char text[64];
} hg_spelling;

/* A cell that has no string, as it was written. The result may be in `spare`. */
const char *hg_cell_spell(hg_cell cell, hg_spelling *spare);
