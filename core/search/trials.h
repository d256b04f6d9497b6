/* Cross-validation of many sets of options on the same folds. */
#pragma once

#include "core/search/grid.h"

typedef struct {
    double metrics[HG_N_METRICS];
    double seconds;
    bool converged;
    bool scored;
    const hg_error *error;
} hg_fold_result;

typedef struct {
    hg_params params; /* with the scaler resolved */
    const hg_grid *grid;
    int32_t *predictions; /* if not NULL, takes the held-out class of each row of the samples */
    hg_fold_result *folds;
} hg_trial;

/* Fills each trial's `folds`. Each fold learns its own pipeline, which trials share where they can.
 * A fault of one trial's own, such as an overflow, is recorded there and the rest go on; it fails
 * the task only if it befalls them all. */
bool hg_trials_run(const hg_ctx *ctx, hg_arena *arena, const hg_plan *plan, hg_trial *trials,
                   size_t count);

/* The results of always answering with the heaviest class of the other folds. */
bool hg_trial_of_majority(const hg_ctx *ctx, hg_arena *arena, const hg_plan *plan, hg_trial *out);
