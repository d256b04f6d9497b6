/* The functions that turn dot products and distances into kernel values. Compiled once for each
 * table. */
#pragma once

#include "core/simd/lanes.h"

#include <math.h>

/* (2^f - 1) / f for |f| <= 1/2, highest power first: a minimax fit within 3e-9, and Taylor's
 * series. */
static const double EXP2_SINGLE[] = {0.000153264729, 0.00133908074, 0.00961850584,
                                     0.0555035993,   0.240226477,   0.693147182};
static const double EXP2_DOUBLE[] = {
    2.5678435993488206e-11, 4.4455382718708116e-10, 7.054911620801123e-09, 1.01780860092397e-07,
    1.321548679014431e-06,  1.5252733804059841e-05, 0.0001540353039338161, 0.0013333558146428443,
    0.009618129107628477,   0.05550410866482158,    0.24022650695910072,   0.6931471805599453};

/* 2^x, as 2^n * 2^f with n whole. Adding `rounder` leaves n in the low bits of the sum. Even and
 * odd powers of f are summed apart, which halves the chain of steps that wait for each other.
 * Subnormal numbers are slow to multiply, so results stop well above them. */
INLINE floats power_of_two(hg_precision precision, floats x) {
    bool single = precision == HG_SINGLE;
    const double *terms = single ? EXP2_SINGLE : EXP2_DOUBLE;
    size_t count = (single ? sizeof EXP2_SINGLE : sizeof EXP2_DOUBLE) / sizeof(double);
    x = single ? larger(x, all_floats(-80)) : x;
    floats rounder = all(precision, single ? 0x1.8p23 : 0x1.8p52);
    floats whole = add(precision, x, rounder);
    floats f = subtract(precision, x, subtract(precision, whole, rounder));
    floats square = multiply(precision, f, f);
    floats even = all(precision, terms[0]);
    floats odd = all(precision, terms[1]);
    UNROLLED for (size_t i = 3; i < count; i += 2) {
        even = multiply_add(precision, even, square, all(precision, terms[i - 1]));
        odd = multiply_add(precision, odd, square, all(precision, terms[i]));
    }
    floats power =
        multiply_add(precision, multiply_add(precision, even, f, odd), f, all(precision, 1));
    if (single) {
        return (floats)((float_bits)power + ((float_bits)whole << 23));
    }
    double_bits kept = (double_bits)((doubles)x > -900);
    return (floats)(((double_bits)power + ((double_bits)whole << 52)) & kept);
}

INLINE void exponentiate(hg_precision precision, hg_tile tile, double rate) {
    floats binary_rate = all(precision, rate * M_LOG2E);
    size_t bytes = tile.width * hg_value_size(precision);
    for (size_t r = 0; r < tile.count; r++) {
        char *row = tile.rows[r];
        for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
            store(row + at,
                  power_of_two(precision, multiply(precision, load(row + at), binary_rate)));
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
    for (size_t r = 0; r < tile.count; r++) {
        double *row = tile.rows[r];
        for (size_t at = 0; at < tile.width; at += DOUBLES) {
            longs z = (longs)(load_doubles(row + at) * scale + offset);
            doubles e = (doubles)power_of_two(HG_DOUBLE,
                                              (floats)((doubles)(z & INT64_MAX) * (-2 * M_LOG2E)));
            store_doubles(row + at, (doubles)((longs)((1 - e) / (1 + e)) | (z & INT64_MIN)));
        }
    }
}
