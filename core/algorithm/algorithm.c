#include "core/algorithm/algorithm.h"

const hg_option hg_probability_options[] = {
    {.name = "probability",
     .help = "Fit Platt sigmoids on 5 inner folds, so that the model gives probabilities.",
     .types = HG_BOOLEAN,
     .fallback = HG_VALUE_BOOLEAN(true)},
    {0},
};

bool hg_problem_subset(const hg_ctx *ctx, hg_arena *arena, const hg_problem *problem,
                       const uint32_t *rows, size_t count, hg_problem *out) {
    int32_t *y = HG_NEW_RAW(ctx, arena, int32_t, count);
    double *weights = HG_NEW_RAW(ctx, arena, double, count);
    double *sample_weights = HG_NEW_RAW(ctx, arena, double, count);
    uint32_t *places = HG_NEW_RAW(ctx, arena, uint32_t, count);
    int32_t *groups = problem->groups ? HG_NEW_RAW(ctx, arena, int32_t, count) : NULL;
    *out = (hg_problem){.y = y,
                        .n_classes = problem->n_classes,
                        .weights = weights,
                        .sample_weights = sample_weights,
                        .rows = places,
                        .rows_sent = problem->rows_sent,
                        .groups = groups};
    if (!hg_ok(ctx) || !hg_matrix_gather(ctx, arena, &problem->x, rows, count, &out->x)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        y[i] = problem->y[rows[i]];
        weights[i] = problem->weights[rows[i]];
        sample_weights[i] = problem->sample_weights[rows[i]];
        places[i] = problem->rows[rows[i]];
        if (groups) {
            groups[i] = problem->groups[rows[i]];
        }
    }
    return true;
}
