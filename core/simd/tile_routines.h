/* Products of rows with panels, and weighted sums of rows. Compiled once for each table. */
#pragma once

#include "core/simd/lanes.h"

/* Twelve vectors of sums leave four of sixteen registers for the operands. */
enum { PANEL_VECTORS = HG_PANEL_BYTES / VECTOR_BYTES, TILE_ROWS = 12 / PANEL_VECTORS };

/* Sixteen bytes of features, from as many rows as a vector has lanes, become a vector for each. */
INLINE void transpose(hg_precision precision, const void *const *rows, size_t offset, char *to) {
    size_t side = 16 / hg_value_size(precision);
    floats square[4];
    UNROLLED for (size_t i = 0; i < side; i++) {
        square[i] = load_across(rows + i, side, offset);
    }
    UNROLLED for (size_t i = 0; i < side; i++) {
        floats a = square[0];
        floats b = square[1];
        if (precision == HG_SINGLE) {
            a = zip(HG_SINGLE, square[0], square[1], i >> 1);
            b = zip(HG_SINGLE, square[2], square[3], i >> 1);
        }
        store(to + i * HG_PANEL_BYTES, zip(HG_DOUBLE, a, b, i & 1));
    }
}

INLINE void pack(hg_precision precision, const void *const *rows, size_t depth, char *panel) {
    size_t size = hg_value_size(precision);
    size_t side = 16 / size;
    if (depth < side) {
        for (size_t at = 0; at < depth * HG_PANEL_BYTES; at += size) {
            const char *row = rows[at % HG_PANEL_BYTES / size];
            memcpy(panel + at, row + at / HG_PANEL_BYTES * size, size);
        }
        return;
    }
    for (size_t next = 0; next < depth; next += side) {
        size_t k = next + side <= depth ? next : depth - side; /* the last may overlap */
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
            transpose(precision, rows + v * (VECTOR_BYTES / size), k * size,
                      panel + k * HG_PANEL_BYTES + v * VECTOR_BYTES);
        }
    }
}

typedef enum { PRODUCTS, SQUARED_DIFFERENCES } comparison;

/* `height` rows, at most TILE_ROWS, against one panel, over the features from `first` to `end`. */
INLINE void compare_tile(hg_precision precision, comparison kind, size_t height,
                         const void *const *rows, const char *panel, size_t first, size_t end,
                         void *const *out, size_t offset) {
    floats sums[TILE_ROWS][PANEL_VECTORS];
    UNROLLED for (size_t r = 0; r < height; r++) {
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
            sums[r][v] = (floats){0};
        }
    }
    for (size_t k = first; k < end; k++) {
        UNROLLED for (size_t r = 0; r < height; r++) {
            floats x = broadcast(precision, rows[r], k);
            UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++) {
                floats y = load(panel + k * HG_PANEL_BYTES + v * VECTOR_BYTES);
                floats difference = subtract(precision, x, y);
                sums[r][v] = kind == PRODUCTS
                                 ? multiply_add(precision, x, y, sums[r][v])
                                 : multiply_add(precision, difference, difference, sums[r][v]);
            }
        }
    }
    UNROLLED for (size_t r = 0; r < height; r++) {
        char *to = (char *)out[r] + offset;
        UNROLLED for (size_t v = 0; v < PANEL_VECTORS; v++, to += VECTOR_BYTES) {
            store(to, first == 0 ? sums[r][v] : add(precision, load(to), sums[r][v]));
        }
    }
}

INLINE void compare_rows(hg_precision precision, comparison kind, size_t height,
                         const void *const *rows, const char *panels, size_t depth,
                         void *const *out, size_t width) {
    for (size_t at = 0; at < width * hg_value_size(precision); at += HG_PANEL_BYTES) {
        const char *panel = panels + at * depth;
        size_t end = depth < HG_SUM_LENGTH ? depth : HG_SUM_LENGTH;
        compare_tile(precision, kind, height, rows, panel, 0, end, out, at);
        for (size_t first = HG_SUM_LENGTH; first < depth; first = end) {
            end = depth - first < HG_SUM_LENGTH ? depth : first + HG_SUM_LENGTH;
            compare_tile(precision, kind, height, rows, panel, first, end, out, at);
        }
    }
}

INLINE void compare(hg_precision precision, comparison kind, const void *const *rows,
                    const void *panels, size_t depth, hg_tile out) {
    size_t r = 0;
    for (; r + TILE_ROWS <= out.count; r += TILE_ROWS) {
        compare_rows(precision, kind, TILE_ROWS, rows + r, panels, depth, out.rows + r, out.width);
    }
    UNROLLED for (size_t height = 1; height < TILE_ROWS; height++) {
        if (out.count - r == height) {
            compare_rows(precision, kind, height, rows + r, panels, depth, out.rows + r, out.width);
        }
    }
}

/* Rounding grows with the length of a sum, so only a few floats are summed before widening. */
enum { COMBINE_VECTORS = 8, FLOAT_TERMS = 6 };

/* One run of `vectors` vectors, from column `first`, of `count` rows. */
INLINE void combine_run(hg_precision precision, size_t vectors, void *const *rows, size_t count,
                        const void *weights, size_t first, double *sums) {
    floats partial[COMBINE_VECTORS];
    UNROLLED for (size_t v = 0; v < vectors; v++) {
        partial[v] = (floats){0};
    }
    for (size_t r = 0; r < count; r++) {
        const char *row = (const char *)rows[r] + first * hg_value_size(precision);
        floats weight = broadcast(precision, weights, r);
        UNROLLED for (size_t v = 0; v < vectors; v++) {
            partial[v] = multiply_add(precision, weight, load(row + v * VECTOR_BYTES), partial[v]);
        }
    }
    size_t widened = precision == HG_SINGLE ? 2 * vectors : vectors;
    UNROLLED for (size_t v = 0; v < widened; v++) {
        double *to = sums + first + v * DOUBLES;
        doubles part = precision == HG_SINGLE ? widen(partial[v / 2], v % 2) : (doubles)partial[v];
        store_doubles(to, load_doubles(to) + part);
    }
}

INLINE void combine(hg_precision precision, hg_tile tile, const double *weights, double *sums) {
    size_t lanes = VECTOR_BYTES / hg_value_size(precision);
    size_t terms = precision == HG_SINGLE ? FLOAT_TERMS : HG_ROW_GROUP;
    for (size_t r = 0; r < tile.count; r += terms) {
        size_t count = tile.count - r < terms ? tile.count - r : terms;
        float narrowed[FLOAT_TERMS];
        for (size_t i = 0; precision == HG_SINGLE && i < count; i++) {
            narrowed[i] = (float)weights[r + i];
        }
        const void *group = precision == HG_SINGLE ? (const void *)narrowed : weights + r;
        size_t at = 0;
        for (; at + COMBINE_VECTORS * lanes <= tile.width; at += COMBINE_VECTORS * lanes) {
            combine_run(precision, COMBINE_VECTORS, tile.rows + r, count, group, at, sums);
        }
        for (; at < tile.width; at += HG_LANES) {
            combine_run(precision, HG_LANES / lanes, tile.rows + r, count, group, at, sums);
        }
    }
}
