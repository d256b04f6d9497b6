/* Coordinate descent on the dual of a linear SVM, with shrinking: Hsieh, Chang, Lin, Keerthi and
 * Sundararajan, "A dual coordinate descent method for large-scale linear SVM" (2008). */
#pragma once

#include "core/linear/machines.h"

typedef struct {
    double *weights;     /* zeroed */
    double *multipliers; /* zeroed; each row's, over C times its weight */
    size_t passes;       /* in: the most; out: those made */
} hg_dual;

/* Returns whether the projected gradients came within `tol` of each other; test hg_ok() too. */
bool hg_dual_descend(const hg_ctx *ctx, const hg_assignment *assignment, hg_dual *dual);
