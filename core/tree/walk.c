/* Taking rows down trees. */
#include "core/tree/ensemble.h"
#include "core/tree/ranks.h"

#include <string.h>

enum { LANES = 8, FILTER_BITS = 1 << 12, NARROW = 1 << 10, BLOCK_VALUES = 1 << 15 };

/* One walk waits on memory at every step and cannot be predicted, so several go in step. */
typedef struct {
    size_t count;
    uint32_t nodes[LANES];
    const double *values[LANES];
    double *scores[LANES];
    double weights[LANES];
} convoy;

static void walk_together(const hg_ensemble *ensemble, convoy *walks) {
    const hg_step *steps = ensemble->steps;
    uint32_t nodes[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        size_t own = lane < walks->count ? lane : 0;
        nodes[lane] = walks->nodes[own];
        walks->values[lane] = walks->values[own];
    }
    for (uint32_t before = 0, after = 1; before != after;) {
        before = after;
        after = 0;
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) {
            const hg_step *step = &steps[nodes[lane]];
            nodes[lane] = step->next + (walks->values[lane][step->feature] > step->threshold);
            after += nodes[lane];
        }
    }
    for (size_t lane = 0; lane < walks->count; lane++) {
        hg_add_leaf(ensemble, nodes[lane], walks->weights[lane], walks->scores[lane]);
    }
    walks->count = 0;
}

static bool is_skipped(const hg_tree_mask *skip, size_t tree, size_t row) {
    if (!skip->bits) {
        return false;
    }
    row += skip->first_row;
    return skip->bits[tree * skip->stride + row / 8] >> row % 8 & 1;
}

static void sum_dense(const hg_ctx *ctx, const hg_ensemble *ensemble, const hg_matrix *x,
                      const hg_tree_mask *skip, double *scores) {
    convoy walks = {0};
    for (size_t tree = 0; tree < ensemble->n_trees && hg_ok(ctx); tree++) {
        for (size_t row = 0; row < x->rows; row++) {
            walks.nodes[walks.count] = ensemble->roots[tree];
            walks.values[walks.count] = x->values + row * x->cols;
            walks.scores[walks.count] = scores + row * ensemble->width;
            walks.weights[walks.count] = ensemble->weights[tree];
            walks.count += !is_skipped(skip, tree, row);
            if (walks.count == LANES) {
                walk_together(ensemble, &walks);
            }
        }
    }
    if (walks.count > 0) {
        walk_together(ensemble, &walks);
    }
}

/* Most of the features asked about are absent, which a small filter shows without a search. */
static void sum_sparse_row(const hg_ensemble *ensemble, const hg_matrix *x, size_t row,
                           const hg_tree_mask *skip, double *scores) {
    hg_row own = hg_matrix_row(x, row);
    const uint32_t *end = own.columns + own.count;
    uint8_t filter[FILTER_BITS / 8] = {0};
    for (size_t i = 0; i < own.count; i++) {
        filter[own.columns[i] % FILTER_BITS / 8] |= 1 << own.columns[i] % 8;
    }
    for (size_t tree = 0; tree < ensemble->n_trees; tree++) {
        if (is_skipped(skip, tree, row)) {
            continue;
        }
        uint32_t node = ensemble->roots[tree];
        while (ensemble->steps[node].next != node) {
            const hg_step *step = &ensemble->steps[node];
            double value = 0;
            if (filter[step->feature % FILTER_BITS / 8] >> step->feature % 8 & 1) {
                const uint32_t *at = hg_first_at_least(own.columns, end, step->feature);
                value = at < end && *at == step->feature ? own.values[at - own.columns] : 0;
            }
            node = step->next + (value > step->threshold);
        }
        hg_add_leaf(ensemble, node, ensemble->weights[tree], scores);
    }
}

bool hg_ensemble_sum(const hg_ctx *ctx, const hg_ensemble *ensemble, const hg_matrix *x,
                     const hg_tree_mask *skip, double *scores) {
    size_t width = ensemble->width;
    for (size_t row = 0; row < x->rows; row++) {
        for (size_t i = 0; i < width; i++) {
            scores[row * width + i] = ensemble->baseline ? ensemble->baseline[i] : 0;
        }
    }
    hg_tree_mask mask = skip ? *skip : (hg_tree_mask){0};
    if (hg_is_sparse(x) && (x->cols > NARROW || x->cols == 0)) {
        for (size_t row = 0; row < x->rows && hg_ok(ctx); row++) {
            sum_sparse_row(ensemble, x, row, &mask, scores + row * width);
        }
        return hg_ok(ctx);
    }
    size_t block = hg_max(256, BLOCK_VALUES / hg_max(x->cols, 1));
    for (size_t first = 0; first < x->rows; first += block, mask.first_row += block) {
        HG_SCRATCH(scratch);
        hg_matrix slice = hg_matrix_slice(x, first, hg_min(block, x->rows - first));
        hg_matrix dense;
        if (!hg_matrix_to_dense(ctx, &scratch, &slice, &dense)) {
            return false;
        }
        sum_dense(ctx, ensemble, &dense, &mask, scores + first * width);
    }
    return hg_ok(ctx);
}

bool hg_ensemble_mean(const hg_ctx *ctx, const hg_fitted *fitted, const hg_matrix *x, double *raw) {
    const hg_ensemble *ensemble = fitted->state;
    if (!hg_ensemble_sum(ctx, ensemble, x, NULL, raw)) {
        return false;
    }
    for (size_t i = 0; i < x->rows * ensemble->width; i++) {
        raw[i] /= ensemble->total_weight;
    }
    return true;
}
