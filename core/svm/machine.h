/* One two-class SVM: a pair of classes, or one class against the rest. */
#pragma once

#include "core/algorithm/algorithm.h"
#include "core/svm/smo.h"

typedef struct {
    size_t count;
    const uint32_t *rows; /* of the problem: the support vectors, by class and then rising */
    const double *coefficients;
    double intercept;
    bool converged;
} hg_machine;

/* What all the machines of one fit share. */
typedef struct {
    const hg_problem *problem;
    hg_space space;
    const uint32_t *twins; /* from hg_find_twins() */
    hg_smo_limits limits;
    const double *costs; /* values of C, rising */
    size_t n_costs;
    const hg_held_out *held_out; /* NULL, unless there is one cost */
    hg_arena *arena;             /* for the machines */
} hg_training;

/* One machine's part of the problem. */
typedef struct {
    const uint32_t *rows; /* by class and then rising; of twins, only the last */
    size_t count;
    int32_t positive;
    int32_t negative; /* -1 for all other classes */
} hg_contest;

/* Fills a machine for each cost, `stride` apart, and this contest's held-out scores. */
bool hg_machine_train(const hg_ctx *ctx, const hg_training *training, const hg_contest *contest,
                      const hg_smo_memory *memory, hg_machine *out, size_t stride);
bool hg_machines_converged(const hg_machine *machines, size_t count);
