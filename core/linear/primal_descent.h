/* Coordinate descent on the weights, for the squared hinge under an L1 penalty. */
#pragma once

#include "core/linear/machines.h"

/* The design must hold its features, and not work them out. Returns whether the subgradient fell
 * to `tol`, both by LIBLINEAR's measure and by newton.h's; test hg_ok() too. */
bool hg_primal_descend(const hg_ctx *ctx, const hg_assignment *assignment, hg_descent *result);
