/* The solver's main loop. Only smo.c calls it. */
#pragma once

#include "core/svm/level.h"
#include "core/svm/smo.h"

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
    double cycles;    /* an estimate of the work so far, which is the same on every machine */
    double intercept; /* when it has ended */
    double first_gap;
    double progress; /* reported so far */
} hg_descent;

hg_outcome hg_descend(const hg_ctx *ctx, hg_descent *descent);

/* Gives new values to `count` of a matrix's variables (NULL: the first), keeps every slope true and
 * adds to `drift`. Returns how many values changed. */
size_t hg_assign(const hg_ctx *ctx, hg_kernel_matrix *matrix, const hg_variables *variables,
                 const uint32_t *members, const double *values, size_t count, double *drift);
