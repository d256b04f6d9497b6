/* The solver's main loop. Only smo.c calls it. */
#pragma once

#include "core/svm/smo.h"
#include "core/svm/working_set.h"

typedef enum {
    HG_SOLVED,
    HG_STOPPED,    /* by max_steps, by the limits of double precision, or by a failure */
    HG_TOO_COARSE, /* single precision cannot meet tol, and the slopes are no longer kept up */
} hg_outcome;

/* Begins as zeros, but for the first two. */
typedef struct {
    hg_smo *smo;
    hg_smo_limits limits;
    uint64_t steps;
    double cycles; /* an estimate of the work so far, which is the same on every machine */
    double first_gap;
    double progress; /* reported so far */
} hg_descent;

hg_outcome hg_descend(const hg_ctx *ctx, hg_descent *descent);

/* The largest working set for a problem of `count` variables, or for any smaller one. */
size_t hg_working_set_capacity(size_t count);
/* All zeros, and so unable to move. */
bool hg_variables_open(const hg_ctx *ctx, hg_arena *arena, size_t count, hg_variables *out);
