/* The inner loop of every text reader: from decimal digits to a double, in one pass and with few
 * branches. What it cannot do exactly is left to hg_parse_number(). */
#pragma once

#include "core/data/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are read as little-endian");

enum {
    HG_EXACT_DIGITS = 15, /* a double holds any number of this many, and gives them back */
    HG_WORD_DIGITS = 19,  /* a uint64_t does */
};

static const uint64_t hg_powers_of_ten[HG_WORD_DIGITS + 1] = {1,
                                                              10,
                                                              100,
                                                              1000,
                                                              10000,
                                                              100000,
                                                              1000000,
                                                              10000000,
                                                              100000000,
                                                              1000000000,
                                                              10000000000,
                                                              100000000000,
                                                              1000000000000,
                                                              10000000000000,
                                                              100000000000000,
                                                              1000000000000000,
                                                              10000000000000000,
                                                              100000000000000000,
                                                              1000000000000000000,
                                                              10000000000000000000U};

/* Steps over digits and adds them to `*value`, which wraps around if there are too many. */
static inline const char *hg_scan_digits(const char *at, uint64_t *value) {
    for (; hg_is_digit(*at); at++) {
        *value = *value * 10 + (uint64_t)(*at - '0');
    }
    return at;
}

/* The same, eight bytes at a time while they lie before `limit`. */
static inline const char *hg_scan_many_digits(const char *at, const char *limit, uint64_t *value) {
    const uint64_t ones = 0x0101010101010101U;
    while (limit - at >= 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word ^= ones * '0';
        uint64_t others = (word | (word + ones * (0x80 - 10))) & (ones * 0x80);
        size_t count = 8;
        if (others) {
            count = (size_t)__builtin_ctzll(others) / 8;
            word = word << (63 - 8 * count) << 1;
        }
        /* Neighbouring digits are joined into twos, then fours, then all eight. */
        word = (word * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ffU;
        word = (word * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffffU;
        *value = *value * hg_powers_of_ten[count] + (word * (UINT64_C(10000) << 32 | 1) >> 32);
        if (others) {
            return at + count;
        }
        at += 8;
    }
    return hg_scan_digits(at, value);
}

/* -12.50 has 2 whole digits and 2 decimals, and its `digits` are 1250. */
typedef struct {
    const char *start;
    const char *mark; /* where the whole part ends */
    const char *end;
    uint64_t digits;
    size_t whole;
    size_t decimals;
} hg_decimal;

/* False unless a number starts here as JSON writes one, exponent aside. `comma` is a second decimal
 * mark, or else '.'. The text has a NUL at `limit` or later. */
static inline bool hg_scan_decimal(const char *at, const char *limit, char comma, hg_decimal *out) {
    const char *first = at + (*at == '-');
    if (!hg_is_digit(*first)) {
        return false;
    }
    *out = (hg_decimal){.start = at, .mark = first + 1, .digits = (uint64_t)(*first - '0')};
    if (hg_is_digit(first[1])) {
        if (*first == '0') {
            return false;
        }
        out->mark = hg_scan_many_digits(first + 1, limit, &out->digits);
    }
    out->end = out->mark;
    out->whole = (size_t)(out->mark - first);
    if (*out->mark == '.' || *out->mark == comma) {
        out->end = hg_scan_many_digits(out->mark + 1, limit, &out->digits);
        out->decimals = (size_t)(out->end - out->mark - 1);
    }
    return out->end != out->mark + 1;
}

/* The nearest double to digits / 10^decimals, for up to HG_WORD_DIGITS decimals. */
double hg_divide_exactly(uint64_t digits, size_t decimals);

/* False if it has too many digits to be done here. */
static inline bool hg_decimal_value(const hg_decimal *number, double *value) {
    double size;
    if (number->whole + number->decimals <= HG_EXACT_DIGITS) {
        size = (double)(int64_t)number->digits;
        if (number->decimals) { /* both terms are exact, so the division rounds correctly */
            size /= (double)(int64_t)hg_powers_of_ten[number->decimals];
        }
    } else if (number->whole + number->decimals <= HG_WORD_DIGITS) {
        size = hg_divide_exactly(number->digits, number->decimals);
    } else {
        return false;
    }
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits |= (uint64_t)(*number->start == '-') << 63;
    memcpy(value, &bits, sizeof bits);
    return true;
}
