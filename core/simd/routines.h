/* The entries of an hg_simd table, for the instruction set of the file that includes this. */
#pragma once

#include "core/simd/curve_routines.h"
#include "core/simd/search_routines.h"
#include "core/simd/tile_routines.h"

static void pack_single(const void *const *rows, size_t depth, void *panel) {
    pack(HG_SINGLE, rows, depth, panel);
}

static void pack_double(const void *const *rows, size_t depth, void *panel) {
    pack(HG_DOUBLE, rows, depth, panel);
}

static void dots_single(const void *const *rows, const void *panels, size_t depth, hg_tile out) {
    compare(HG_SINGLE, PRODUCTS, rows, panels, depth, out);
}

static void dots_double(const void *const *rows, const void *panels, size_t depth, hg_tile out) {
    compare(HG_DOUBLE, PRODUCTS, rows, panels, depth, out);
}

static void distances_single(const void *const *rows, const void *panels, size_t depth,
                             hg_tile out) {
    compare(HG_SINGLE, SQUARED_DIFFERENCES, rows, panels, depth, out);
}

static void distances_double(const void *const *rows, const void *panels, size_t depth,
                             hg_tile out) {
    compare(HG_DOUBLE, SQUARED_DIFFERENCES, rows, panels, depth, out);
}

static void exp_single(hg_tile tile, double rate, const double *row_terms,
                       const void *column_terms) {
    exponentiate(HG_SINGLE, tile, rate, row_terms, column_terms);
}

static void exp_double(hg_tile tile, double rate, const double *row_terms,
                       const void *column_terms) {
    exponentiate(HG_DOUBLE, tile, rate, row_terms, column_terms);
}

static void combine_single(hg_tile tile, const double *weights, double *sums) {
    combine(HG_SINGLE, tile, weights, sums);
}

static void combine_double(hg_tile tile, const double *weights, double *sums) {
    combine(HG_DOUBLE, tile, weights, sums);
}

#define ROUTINES                                                                                   \
    .in = {[HG_SINGLE] = {pack_single, dots_single, distances_single, exp_single, combine_single}, \
           [HG_DOUBLE] = {pack_double, dots_double, distances_double, exp_double,                  \
                          combine_double}},                                                        \
    .power = power, .tanh = hyperbolic_tangent, .find_extremes = find_extremes,                    \
    .step_and_pick = step_and_pick, .pick_partner = pick_partner
