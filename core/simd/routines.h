/* The entries of an hg_simd table, for the instruction set of the file that includes this. */
#pragma once

#include "core/simd/curve_routines.h"
#include "core/simd/logistic_routines.h"
#include "core/simd/product_routines.h"
#include "core/simd/search_routines.h"
#include "core/simd/tile_routines.h"

static void pack_single(const void *const *rows, size_t depth, void *panel) {
    pack(HG_SINGLE, rows, depth, panel);
}

static void pack_double(const void *const *rows, size_t depth, void *panel) {
    pack(HG_DOUBLE, rows, depth, panel);
}

static void dots_single(const void *const *rows, const void *panels, size_t depth, hg_tile out) {
    compare((comparison){HG_SINGLE, PRODUCTS, rows, panels, depth, out, NULL, NULL});
}

static void dots_double(const void *const *rows, const void *panels, size_t depth, hg_tile out) {
    compare((comparison){HG_DOUBLE, PRODUCTS, rows, panels, depth, out, NULL, NULL});
}

static void distances_single(const void *const *rows, const void *panels, size_t depth,
                             hg_tile out) {
    compare((comparison){HG_SINGLE, SQUARED_DIFFERENCES, rows, panels, depth, out, NULL, NULL});
}

static void distances_double(const void *const *rows, const void *panels, size_t depth,
                             hg_tile out) {
    compare((comparison){HG_DOUBLE, SQUARED_DIFFERENCES, rows, panels, depth, out, NULL, NULL});
}

static void manhattan(const void *const *rows, const void *panels, size_t depth, hg_tile out) {
    compare((comparison){HG_DOUBLE, ABSOLUTE_DIFFERENCES, rows, panels, depth, out, NULL, NULL});
}

static void short_dots(const void *const *rows, const void *panels, size_t depth, hg_tile out) {
    for (size_t at = 0; at < out.width * sizeof(int32_t); at += HG_PANEL_BYTES) {
        const char *panel = (const char *)panels + at * depth;
        size_t top = 0;
        for (; top + SHORT_TILE_ROWS <= out.count; top += SHORT_TILE_ROWS) {
            short_tile(rows + top, SHORT_TILE_ROWS, panel, depth, out.rows + top, at);
        }
        for (; top < out.count; top++) {
            short_tile(rows + top, 1, panel, depth, out.rows + top, at);
        }
    }
}

static void gaussians(const void *const *rows, const void *panels, size_t depth, hg_tile out,
                      const float *row_terms, const float *column_terms) {
    if (depth <= HG_SUM_LENGTH) {
        compare(
            (comparison){HG_SINGLE, GAUSSIANS, rows, panels, depth, out, row_terms, column_terms});
        return;
    }
    dots_single(rows, panels, depth, out);
    for (size_t r = 0; r < out.count; r++) {
        float *row = out.rows[r];
        for (size_t at = 0; at < out.width; at += FLOATS) {
            floats terms = row_terms[r] + load(column_terms + at);
            store(row + at, power_of_two(HG_SINGLE, load(row + at) - terms));
        }
    }
}

static void exp_single(hg_tile tile, double rate) {
    exponentiate(HG_SINGLE, tile, rate);
}

static void exp_double(hg_tile tile, double rate) {
    exponentiate(HG_DOUBLE, tile, rate);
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
    .products = {sum_all, dot, add_scaled, dots_of_rows, add_rows, widen_all},                     \
    .gaussians = gaussians, .short_dots = short_dots, .manhattan = manhattan, .power = power,      \
    .tanh = hyperbolic_tangent, .logistic_sums = logistic_sums, .find_extremes = find_extremes,    \
    .find_free = find_free, .step_and_pick = step_and_pick, .pick_partner = pick_partner
