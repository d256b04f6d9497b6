/* The linear support vector classifier. As in LIBLINEAR, the intercept is the weight of a column of
 * ones, and is penalised with the rest. */
#include "core/linear/dual_descent.h"
#include "core/linear/linear_model.h"
#include "core/linear/newton/primal.h"
#include "core/linear/shared_options.h"

#include <string.h>

enum {
    NARROW = 256,      /* columns for which Newton's method is the quicker even on sparse rows */
    DUAL_PASSES = 150, /* after which the dual is ill-conditioned, and Newton's method takes over */
    TYPICAL_PASSES = 40,
};

static const double SHARPENING = 3;
static const double SHARPEST = 1e6;

static const hg_option options[] = {
    HG_COST_OPTION,
    {.name = "loss",
     .help = "What a row inside the margin costs: its distance from the margin, or the square.",
     .types = HG_WORD,
     .fallback = HG_VALUE_WORD("squared_hinge"),
     .words = HG_WORDS("squared_hinge", "hinge")},
    {.name = "penalty",
     .help = "l2 keeps the weights small; l1 sets many of them to 0, and needs squared_hinge.",
     .types = HG_WORD,
     .fallback = HG_VALUE_WORD("l2"),
     .words = HG_WORDS("l2", "l1")},
    HG_TOL_OPTION,
    HG_MAX_ITER_OPTION(1000, "The most Newton steps and passes of coordinate descent, together, "
                             "for each two-class problem."),
    HG_INTERCEPT_OPTION("Add a constant to each score. It is penalised as the weights are."),
    {.name = "multiclass",
     .help = "With more than two classes, ovr trains a machine for each class against the rest, "
             "and ovo one for each pair.",
     .types = HG_WORD,
     .fallback = HG_VALUE_WORD("ovr"),
     .words = HG_WORDS("ovr", "ovo")},
    {0},
};

/* LIBLINEAR's measure: the gradient at 0, times the smaller class's share of the weight. */
static double gradient_scale(const hg_ctx *ctx, hg_primal *primal) {
    const hg_lesson *lesson = primal->risk.lesson;
    double positive = 0;
    for (size_t i = 0; i < lesson->count; i++) {
        positive += lesson->labels[i] * lesson->weights[i];
    }
    double share = positive / lesson->total_weight;
    return fmin(share, 1 - share) * hg_newton_gradient(ctx, &primal->newton);
}

/* Moves the multipliers to the slopes of the rounded hinge. Returns the furthest that a margin is
 * from where its multiplier says it should be. */
static double update_multipliers(hg_risk *risk) {
    double largest = 0;
    for (size_t i = 0; i < risk->lesson->count; i++) {
        double shortfall = 1 - (2 * risk->lesson->labels[i] - 1) * risk->scores[i];
        double next = fmin(fmax(risk->multipliers[i] + risk->sharpness * shortfall, 0), 1);
        double moved = fabs(next - risk->multipliers[i]);
        largest = moved > largest ? moved : largest; /* fmax() here crashes gcc 12 for aarch64 */
        risk->multipliers[i] = next;
    }
    return largest / risk->sharpness;
}

/* The hinge has no second derivative, so the method of multipliers reaches its optimum through a
 * run of rounded hinges. */
static bool minimise_hinge(const hg_ctx *ctx, hg_primal *primal, hg_goal goal, double tol) {
    hg_risk *risk = &primal->risk;
    hg_ctx silent = hg_part(ctx, 0);
    double left = 1;
    bool converged = false;
    while (!converged && hg_ok(ctx) && primal->newton.steps < goal.max_steps) {
        hg_goal round = goal;
        round.change = fmin(goal.change, 0.1 / risk->sharpness);
        bool solved = hg_newton_run(&silent, &primal->newton, round);
        converged = update_multipliers(risk) <= fmax(tol, 1e-10) && solved;
        risk->sharpness = fmin(risk->sharpness * SHARPENING, SHARPEST);
        primal->newton.linearised = false;
        hg_creep(ctx, &left, 0.2);
    }
    hg_advance(ctx, left);
    return converged;
}

/* `dual` is where coordinate descent got to, if it made any passes. */
static bool solve_primal(const hg_ctx *ctx, const hg_assignment *assignment, const hg_dual *dual,
                         double *weights) {
    const hg_params *params = assignment->params;
    bool hinge = hg_param_is(params, "loss", "hinge");
    hg_penalty penalty = {hg_param_number(params, "C"), hg_param_is(params, "penalty", "l1"), true};
    HG_SCRATCH(scratch);
    hg_primal primal;
    if (!hg_primal_open(ctx, &scratch, assignment->lesson,
                        hinge ? HG_ROUNDED_HINGE : HG_SQUARED_HINGE, penalty, weights, &primal)) {
        return false;
    }
    hg_goal goal = hg_goal_of(params, gradient_scale(ctx, &primal));
    goal.max_steps -= dual->passes;
    const double *start = dual->passes ? dual->weights : assignment->start;
    if (start && !hg_newton_jump(ctx, &primal.newton, start)) {
        return false;
    }
    if (!hinge) {
        return hg_newton_run(ctx, &primal.newton, goal);
    }
    if (dual->passes) {
        primal.risk.multipliers = dual->multipliers;
    }
    return minimise_hinge(ctx, &primal, goal, hg_param_number(params, "tol"));
}

static bool suits_dual(const hg_assignment *assignment) {
    const hg_design *design = assignment->lesson->design;
    return hg_param_is(assignment->params, "penalty", "l2") && design->cols > NARROW &&
           (hg_design_is_sparse(design) || design->cols > assignment->lesson->count);
}

static bool solve(const hg_ctx *ctx, const hg_assignment *assignment, double *weights) {
    hg_dual dual = {0};
    if (!suits_dual(assignment)) {
        return solve_primal(ctx, assignment, &dual, weights);
    }
    HG_SCRATCH(scratch);
    size_t width = hg_design_width(assignment->lesson->design);
    dual = (hg_dual){HG_NEW(ctx, &scratch, double, width),
                     HG_NEW(ctx, &scratch, double, assignment->lesson->count),
                     hg_min(DUAL_PASSES, (size_t)hg_param_number(assignment->params, "max_iter"))};
    hg_ctx half = hg_part(ctx, 0.5);
    if (!hg_dual_descend(&half, assignment, &dual)) {
        return hg_ok(ctx) && solve_primal(&half, assignment, &dual, weights);
    }
    memcpy(weights, dual.weights, width * sizeof *weights);
    hg_advance(&half, 1);
    return true;
}

static bool fit(const hg_ctx *ctx, const hg_problem *problem, hg_fit *out) {
    return hg_machines_fit(ctx, problem, solve, out);
}

static bool check(const hg_ctx *ctx, const hg_params *params, hg_shape shape) {
    if (hg_param_is(params, "penalty", "l1") && hg_param_is(params, "loss", "hinge")) {
        return hg_fail_at(ctx, HG_E_INVALID_OPTION, (hg_place){.option = "penalty"},
                          "penalty=l1 does not go with loss=hinge. Use loss=squared_hinge, or "
                          "penalty=l2.");
    }
    return hg_features_check(ctx, params, shape);
}

static hg_behaviour behaviour(const hg_params *params, int32_t n_classes) {
    (void)n_classes;
    bool by_pairs = hg_param_is(params, "multiclass", "ovo");
    return (hg_behaviour){.layout = by_pairs ? HG_PAIR_MARGINS : HG_CLASS_MARGINS,
                          .link = HG_LINK_PLATT,
                          .scale_free = hg_features_scale_free(params)};
}

static hg_cost estimate(const hg_params *params, hg_shape shape) {
    bool harder = hg_param_is(params, "loss", "hinge") || hg_param_is(params, "penalty", "l1");
    return hg_machines_estimate(params, shape, TYPICAL_PASSES * (harder ? 4 : 1));
}

const hg_algorithm hg_linear_svc = {
    .name = "linear_svc",
    .summary = "A linear support vector machine, for many rows or many features.",
    .options = (const hg_option *const[]){options, hg_feature_map_options, hg_kernel_options,
                                          hg_probability_options, NULL},
    .fills_held_out = true,
    .balances_weight = true,
    .behaviour = behaviour,
    .estimate = estimate,
    .fit = fit,
    .check = check,
    HG_LINEAR_MODEL,
};
