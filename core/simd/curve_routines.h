/* The functions that turn dot products and distances into kernel values. Compiled once for each
 * table. */
#pragma once

#include "core/simd/lanes.h"

#include <math.h>

/* 2^f for |f| <= 1/2, highest power first: a minimax fit within 3e-9, and Taylor's series. */
static const double EXP2_SINGLE[] = {
    0.000153264729, 0.00133908074, 0.00961850584, 0.0555035993, 0.240226477, 0.693147182, 1};
static const double EXP2_DOUBLE[] = {2.5678435993488206e-11,
                                     4.4455382718708116e-10,
                                     7.054911620801123e-09,
                                     1.01780860092397e-07,
                                     1.321548679014431e-06,
                                     1.5252733804059841e-05,
                                     0.0001540353039338161,
                                     0.0013333558146428443,
                                     0.009618129107628477,
                                     0.05550410866482158,
                                     0.24022650695910072,
                                     0.6931471805599453,
                                     1};

/* 2^(value * rate), as 2^n * 2^f with n whole. Adding `rounder` leaves n in the low bits of the
 * sum. Results are cut to 0 well above the subnormal numbers, which are slow to multiply. */
INLINE floats exp2_of_product(hg_precision precision, floats value, floats rate) {
    bool single = precision == HG_SINGLE;
    const double *terms = single ? EXP2_SINGLE : EXP2_DOUBLE;
    size_t count = (single ? sizeof EXP2_SINGLE : sizeof EXP2_DOUBLE) / sizeof(double);
    floats rounder = all(precision, single ? 0x1.8p23 : 0x1.8p52);
    floats whole = multiply_add(precision, value, rate, rounder);
    floats fraction = multiply_add(precision, value, rate, subtract(precision, rounder, whole));
    floats power = all(precision, terms[0]);
    UNROLLED for (size_t i = 1; i < count; i++) {
        power = multiply_add(precision, power, fraction, all(precision, terms[i]));
    }
    if (single) {
        float_bits kept = (float_bits)(whole > rounder - 80);
        return (floats)(((float_bits)power + ((float_bits)whole << 23)) & kept);
    }
    double_bits kept = (double_bits)((doubles)whole > (doubles)rounder - 960);
    return (floats)(((double_bits)power + ((double_bits)whole << 52)) & kept);
}

INLINE void exponentiate(hg_precision precision, hg_tile tile, double rate, const double *row_terms,
                         const char *column_terms) {
    floats binary_rate = all(precision, rate * M_LOG2E);
    size_t bytes = tile.width * hg_value_size(precision);
    for (size_t r = 0; r < tile.count; r++) {
        char *row = tile.rows[r];
        floats row_term = all(precision, row_terms ? row_terms[r] : 0);
        for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
            floats value = load(row + at);
            if (row_terms) {
                floats terms = add(precision, row_term, load(column_terms + at));
                value = subtract(precision, value, terms);
            }
            store(row + at, exp2_of_product(precision, value, binary_rate));
        }
    }
}

static void power(hg_tile tile, double scale, double offset, unsigned degree) {
    for (size_t r = 0; r < tile.count; r++) {
        double *row = tile.rows[r];
        for (size_t at = 0; at < tile.width; at += DOUBLES) {
            doubles base = load_doubles(row + at) * scale + offset;
            doubles result = all_doubles(1);
            for (unsigned bits = degree; bits; bits >>= 1, base *= base) {
                if (bits & 1) {
                    result *= base;
                }
            }
            store_doubles(row + at, result);
        }
    }
}

/* tanh |z| = (1 - e) / (1 + e), where e = exp(-2 |z|). */
static void hyperbolic_tangent(hg_tile tile, double scale, double offset) {
    floats rate = all(HG_DOUBLE, -2 * M_LOG2E);
    for (size_t r = 0; r < tile.count; r++) {
        double *row = tile.rows[r];
        for (size_t at = 0; at < tile.width; at += DOUBLES) {
            longs z = (longs)(load_doubles(row + at) * scale + offset);
            doubles e = (doubles)exp2_of_product(HG_DOUBLE, (floats)(z & INT64_MAX), rate);
            store_doubles(row + at, (doubles)((longs)((1 - e) / (1 + e)) | (z & INT64_MIN)));
        }
    }
}
