/* Two nested devices keep the solver from touching every row at every step.
 *
 * A round picks a working set, runs SMO inside it until its gap is a fraction of the whole, and
 * only then brings the other slopes up to date, in one matrix product.
 *
 * Shrinking (Joachims, "Making large-scale SVM learning practical", 1999) sets aside variables that
 * sit at a bound and are pressed against it. The rest form a smaller problem of the same kind, a
 * level down. On return the slopes of those set aside catch up, and the level above goes on until
 * its own gap is closed, so shrinking can cost time but never accuracy. */
#include "core/svm/descent.h"

#include "core/svm/subproblem.h"

#include <math.h>

enum {
    WHOLE_PROBLEM = 128,       /* this few variables are all put in the working set */
    STEPS_PER_ROUND = 1 << 15, /* before single precision's errors add up to anything */
    NOMINAL_CACHE = 64 << 20,  /* what choices assume, so that they never depend on the real one */
};

static const double CAP1 = 256;
static const double CAP2 = 512;
static const double NEWMIN = 32;
static const double NEWF = 0.7;
static const double NEWMAX = 0.5;
static const double RED = 0.1;
static const double OVER = 0.7;
static const double SHRINK = 0.6;
static const double RETGAP = 0.1;
static const double RETWORK = 4;

typedef struct {
    size_t count;
    hg_variables variables;
    hg_kernel_matrix *matrix;
    bool *marks;
    hg_working_set set;
    hg_survey survey;
    /* Below the top: go back once the gap is under the first and the work is past the second. */
    double return_gap;
    double return_cycles;
} level;

size_t hg_working_set_capacity(size_t count) {
    return count <= 4096 ? CAP1 : CAP2;
}

bool hg_variables_open(const hg_ctx *ctx, hg_arena *arena, size_t count, hg_variables *out) {
    size_t padded = hg_padded(count);
    double *all = HG_NEW(ctx, arena, double, 4 * padded);
    if (all) {
        *out = (hg_variables){padded, all, all + padded, all + 2 * padded, all + 3 * padded};
    }
    return all != NULL;
}

static const hg_simd *simd_of(const level *here) {
    return here->matrix->panels.points->simd;
}

static double gap_of(const level *here) {
    return here->survey.top - here->survey.bottom;
}

/* How far rounding may have moved the gap, which is a difference of two slopes. */
static double uncertainty(const hg_descent *descent) {
    return 2 * hg_rounding_bound(descent->smo->drift);
}

static double goal_of(const hg_descent *descent) {
    return fmax(descent->limits.tol - uncertainty(descent), uncertainty(descent));
}

static size_t newcomers_for(const level *here) {
    size_t support = 0;
    for (size_t i = 0; i < here->set.count; i++) {
        support += here->variables.value[here->set.members[i]] != 0;
    }
    return hg_min(hg_max(NEWMIN, support * NEWF), hg_working_set_capacity(here->count) * NEWMAX);
}

static void report_progress(const hg_ctx *ctx, hg_descent *descent, const level *here) {
    if (descent->first_gap == 0) {
        descent->first_gap = gap_of(here);
    }
    /* The gap falls geometrically, but only after about a step for each support vector. */
    double closed =
        log(descent->first_gap / gap_of(here)) / log(descent->first_gap / goal_of(descent));
    double stepped =
        (double)descent->steps / (double)(descent->steps + descent->smo->count / 4 + 1);
    double progress = fmax((fmin(fmax(closed, 0), 1) + stepped) / 2,
                           (double)descent->steps / (double)descent->limits.max_steps);
    if (progress > descent->progress + 0.01) {
        hg_advance(ctx, progress - descent->progress);
        descent->progress = progress;
    }
}

/* False if nothing moved. */
static bool run_round(const hg_ctx *ctx, hg_descent *descent, level *here, size_t newcomers) {
    hg_working_set *set = &here->set;
    bool whole = here->count <= WHOLE_PROBLEM;
    if (whole) {
        for (set->count = 0; set->count < here->count; set->count++) {
            set->members[set->count] = (uint32_t)set->count;
        }
    } else {
        hg_working_set_renew(set, &here->variables, &here->survey, newcomers,
                             hg_working_set_capacity(here->count), here->marks);
    }
    hg_smo *smo = descent->smo;
    hg_kernel_block block;
    if (set->count == 0 || !hg_kernel_matrix_block(ctx, here->matrix, set->members, set->count,
                                                   smo->memory->block, &block)) {
        return false;
    }
    hg_subproblem problem = {
        .simd = simd_of(here),
        .kernel = &block,
        .variables = &here->variables,
        .middle = here->survey.bottom + gap_of(here) / 2,
        .gap = gap_of(here),
        .goal = fmax(gap_of(here) * (whole ? 0.01 : RED), goal_of(descent) * OVER),
        .max_steps = hg_min(STEPS_PER_ROUND, descent->limits.max_steps - descent->steps),
        .memory = smo->memory->curvatures};
    double values[HG_MAX_BLOCK];
    size_t steps = hg_subproblem_solve(&problem, values);

    uint32_t moved[HG_MAX_BLOCK];
    double changes[HG_MAX_BLOCK];
    size_t n_moved = 0;
    const double *rounding = here->matrix->space->rounding[here->matrix->precision];
    for (size_t i = 0; i < set->count; i++) {
        uint32_t member = set->members[i];
        double change = values[i] - here->variables.value[member];
        if (change != 0) {
            double error = change * rounding[here->matrix->panels.rows[member]];
            smo->drift += error * error;
            here->variables.value[member] = values[i];
            moved[n_moved] = member;
            changes[n_moved++] = change;
        }
    }
    descent->steps += steps;
    descent->cycles += (double)(steps * (set->count + 100) + 4 * here->count) +
                       hg_kernel_matrix_cycles(here->matrix, n_moved);
    return n_moved > 0 && hg_kernel_matrix_subtract(ctx, here->matrix, moved, changes, n_moved,
                                                    here->variables.slope);
}

/* Whether a variable is free, or could be one of a violating pair. */
static bool is_active(const level *here, size_t i) {
    const hg_variables *v = &here->variables;
    return ((v->value[i] < v->upper[i]) & (v->slope[i] >= here->survey.bottom)) |
           ((v->value[i] > v->lower[i]) & (v->slope[i] <= here->survey.top));
}

static bool worth_shrinking(const level *here, size_t *n_free) {
    if (here->count <= WHOLE_PROBLEM) {
        return false;
    }
    double row_bytes = (double)(here->count * hg_value_size(here->matrix->precision));
    if (here->matrix->caches && row_bytes * (double)here->count <= NOMINAL_CACHE) {
        return false;
    }
    size_t active = 0;
    *n_free = 0;
    for (size_t i = 0; i < here->count; i++) {
        active += is_active(here, i);
        *n_free += (here->variables.value[i] > here->variables.lower[i]) &
                   (here->variables.value[i] < here->variables.upper[i]);
    }
    if (here->matrix->caches && row_bytes * (double)*n_free <= NOMINAL_CACHE) {
        return false;
    }
    return active <= here->count * SHRINK;
}

/* Some of a level's variables, copied out. */
typedef struct {
    size_t count;
    uint32_t *origins;
    uint32_t *rows;
    hg_variables variables;
    hg_kernel_matrix matrix;
} part;

static bool take_part(const hg_ctx *ctx, hg_arena *arena, const level *from, bool active,
                      part *out) {
    *out = (part){.origins = HG_NEW_RAW(ctx, arena, uint32_t, from->count + 1)};
    for (size_t i = 0; out->origins && i < from->count; i++) {
        out->origins[out->count] = (uint32_t)i;
        out->count += is_active(from, i) == active;
    }
    out->rows = HG_NEW_RAW(ctx, arena, uint32_t, out->count);
    if (!hg_variables_open(ctx, arena, out->count, &out->variables) || !hg_ok(ctx)) {
        return false;
    }
    for (size_t i = 0; i < out->count; i++) {
        uint32_t origin = out->origins[i];
        out->rows[i] = from->matrix->panels.rows[origin];
        out->variables.value[i] = from->variables.value[origin];
        out->variables.slope[i] = from->variables.slope[origin];
        out->variables.lower[i] = from->variables.lower[origin];
        out->variables.upper[i] = from->variables.upper[origin];
    }
    return true;
}

static bool open_matrix(const hg_ctx *ctx, hg_arena *arena, const level *from,
                        hg_cache_memory memory, part *taken) {
    return hg_kernel_matrix_open(ctx, arena, from->matrix->space, from->matrix->precision,
                                 taken->rows, taken->count, memory, &taken->matrix);
}

/* Copies the active part back, and lets the slopes of the rest catch up with how it moved. */
static bool merge(const hg_ctx *ctx, hg_descent *descent, level *here, const part *active,
                  bool catch_up) {
    HG_SCRATCH(scratch);
    part rest;
    uint32_t *moved = HG_NEW_RAW(ctx, &scratch, uint32_t, active->count);
    double *changes = HG_NEW_RAW(ctx, &scratch, double, active->count);
    if (!take_part(ctx, &scratch, here, false, &rest)) {
        return false;
    }
    size_t n_moved = 0;
    for (size_t i = 0; i < active->count; i++) {
        uint32_t origin = active->origins[i];
        moved[n_moved] = active->rows[i];
        changes[n_moved] = active->variables.value[i] - here->variables.value[origin];
        n_moved += changes[n_moved] != 0;
        here->variables.value[origin] = active->variables.value[i];
        here->variables.slope[origin] = active->variables.slope[i];
    }
    if (!catch_up || !open_matrix(ctx, &scratch, here, (hg_cache_memory){0}, &rest) ||
        !hg_kernel_matrix_subtract_others(ctx, &rest.matrix, moved, changes, n_moved,
                                          rest.variables.slope)) {
        return hg_ok(ctx);
    }
    for (size_t i = 0; i < rest.count; i++) {
        here->variables.slope[rest.origins[i]] = rest.variables.slope[i];
    }
    descent->cycles += hg_kernel_matrix_cycles(&rest.matrix, n_moved) + 50 * (double)here->count;
    return true;
}

static level *open_level(const hg_ctx *ctx, hg_arena *arena, const hg_variables *variables,
                         hg_kernel_matrix *matrix) {
    level *here = HG_NEW_RAW(ctx, arena, level, 1);
    bool *marks = HG_NEW(ctx, arena, bool, variables->count);
    if (!here || !marks) {
        return NULL;
    }
    here->count = matrix->panels.count;
    here->variables = *variables;
    here->matrix = matrix;
    here->marks = marks;
    here->return_gap = here->return_cycles = 0;
    here->set.count = 0;
    for (size_t i = 0; i < here->count && here->set.count < HG_MAX_BLOCK; i++) {
        if (hg_is_free(variables, i)) {
            here->set.members[here->set.count++] = (uint32_t)i;
        }
    }
    return here;
}

static hg_outcome solve_level(const hg_ctx *ctx, hg_descent *descent, level *here);

static hg_outcome solve_shrunk(const hg_ctx *ctx, hg_descent *descent, level *here, size_t n_free) {
    HG_SCRATCH(scratch);
    part active;
    if (!take_part(ctx, &scratch, here, true, &active) ||
        !open_matrix(ctx, &scratch, here, descent->smo->memory->cache, &active)) {
        return HG_STOPPED;
    }
    level *below = open_level(ctx, &scratch, &active.variables, &active.matrix);
    if (!below) {
        return HG_STOPPED;
    }
    /* Looking up costs a row for each variable that has moved, so it must be earned. */
    below->return_gap = gap_of(here) * RETGAP;
    below->return_cycles =
        descent->cycles +
        RETWORK * (hg_kernel_matrix_cycles(here->matrix, n_free) + 50 * (double)here->count);
    hg_outcome outcome = solve_level(ctx, descent, below);
    hg_row_cache_clear(&here->matrix->cache);
    return merge(ctx, descent, here, &active, outcome != HG_TOO_COARSE) ? outcome : HG_STOPPED;
}

static hg_outcome solve_level(const hg_ctx *ctx, hg_descent *descent, level *here) {
    for (hg_outcome outcome = HG_SOLVED; hg_ok(ctx);) {
        bool certain = uncertainty(descent) <= descent->limits.tol / 2;
        if (!certain && here->matrix->precision == HG_SINGLE) {
            return HG_TOO_COARSE;
        }
        size_t newcomers = newcomers_for(here);
        hg_survey_take(simd_of(here), &here->variables, newcomers, &here->survey);
        double gap = gap_of(here);
        if (gap < goal_of(descent)) {
            return gap + uncertainty(descent) < descent->limits.tol || here->return_gap > 0
                       ? HG_SOLVED
                       : HG_STOPPED;
        }
        if (outcome != HG_SOLVED || descent->steps >= descent->limits.max_steps || !isfinite(gap)) {
            return HG_STOPPED;
        }
        if (gap < here->return_gap && descent->cycles > here->return_cycles) {
            return HG_SOLVED;
        }
        report_progress(ctx, descent, here);
        size_t n_free;
        if (worth_shrinking(here, &n_free)) {
            outcome = solve_shrunk(ctx, descent, here, n_free);
        } else if (!run_round(ctx, descent, here, newcomers)) {
            return HG_STOPPED;
        }
    }
    return HG_STOPPED;
}

hg_outcome hg_descend(const hg_ctx *ctx, hg_descent *descent) {
    HG_SCRATCH(scratch);
    level *top = open_level(ctx, &scratch, &descent->smo->variables, &descent->smo->matrix);
    return top ? solve_level(ctx, descent, top) : HG_STOPPED;
}
