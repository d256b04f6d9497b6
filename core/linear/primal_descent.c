/* The objective is penalty * |w|_1 + the sum of max(slack, 0)^2, where a row's slack is the root of
 * its weight times (1 - its margin). A step on one weight assumes that every row has slack, so it
 * cannot overshoot and needs no line search.
 *
 * Alone, such steps take thousands of passes when C is large. So the penalty starts high and falls
 * in stages, which keeps the weights sparse all the way, and Nesterov's momentum carries on from
 * one pass to the next until the objective rises (O'Donoghue and Candes, "Adaptive restart for
 * accelerated gradient schemes", 2015). */
#include "core/linear/primal_descent.h"

#include "core/linear/compare.h"
#include "core/linear/newton/newton.h"

#include "core/linear/compare.h"
#include <math.h>

enum { STAGE_PASSES = 5, TRANSPOSED_AT_ONCE = 8 };

static const double EASING = 0.6;      /* of the penalty, at each stage */
static const double NEGLIGIBLE = 1e-7; /* of the first penalty: from there it drops to the last */
static const double NEARLY_IN = 0.9;   /* of the penalty: a weight pulled this hard may leave 0 */

typedef struct {
    const hg_lesson *lesson;
    hg_matrix columns; /* a row for each weight: how fast it lowers each slack */
    double *roots;     /* of the rows' weights */
    double *bounds;    /* on the second derivative in each weight */
    double *pulls;     /* on each weight: the loss's slope, negated */
    double *weights;
    double *slacks;
    double *losing; /* the slacks, but not below 0 */
    double *last_weights;
    double *last_slacks;
    uint32_t *active;
    size_t n_active;
    double penalty;
    double objective;
    double streak; /* passes since the objective last rose */
} descent;

static double signed_root(const descent *job, size_t at) {
    return job->lesson->labels[at] ? job->roots[at] : -job->roots[at];
}

static void transpose_dense(const hg_ctx *ctx, hg_arena *arena, descent *job) {
    const hg_design *design = job->lesson->design;
    size_t count = job->lesson->count;
    double *values = HG_NEW_RAW(ctx, arena, double, job->columns.rows *count);
    for (size_t first = 0; first < design->cols && hg_ok(ctx); first += TRANSPOSED_AT_ONCE) {
        size_t end = hg_min(first + TRANSPOSED_AT_ONCE, design->cols);
        for (size_t i = 0; i < count; i++) {
            const double *row = hg_matrix_row(&design->matrix, job->lesson->rows[i]).values;
            double factor = signed_root(job, i);
            for (size_t j = first; j < end; j++) {
                values[j * count + i] = factor * row[j];
            }
        }
    }
    for (size_t i = 0; values && i < count; i++) {
        values[design->cols * count + i] = signed_root(job, i) * design->bias;
    }
    job->columns.values = values;
}

/* A counting sort: each start is first its column's end, and falls as the column fills. */
static void transpose_sparse(const hg_ctx *ctx, hg_arena *arena, descent *job) {
    const hg_design *design = job->lesson->design;
    size_t width = job->columns.rows;
    uint64_t *starts = HG_NEW(ctx, arena, uint64_t, width + 1);
    if (!starts) {
        return;
    }
    for (size_t i = 0; i < job->lesson->count; i++) {
        hg_row row = hg_matrix_row(&design->matrix, job->lesson->rows[i]);
        for (size_t at = 0; at <= row.count; at++) {
            starts[at < row.count ? row.columns[at] : design->cols]++;
        }
    }
    for (size_t j = 0; j < width; j++) {
        starts[j + 1] += starts[j];
    }
    double *values = HG_NEW_RAW(ctx, arena, double, starts[width]);
    uint32_t *rows = HG_NEW_RAW(ctx, arena, uint32_t, starts[width]);
    for (size_t i = job->lesson->count; i-- > 0 && hg_ok(ctx);) {
        hg_row row = hg_matrix_row(&design->matrix, job->lesson->rows[i]);
        double factor = signed_root(job, i);
        for (size_t at = 0; at <= row.count; at++) {
            uint64_t place = --starts[at < row.count ? row.columns[at] : design->cols];
            values[place] = factor * (at < row.count ? row.values[at] : design->bias);
            rows[place] = (uint32_t)i;
        }
    }
    job->columns = (hg_matrix){width, job->lesson->count, values, starts, rows};
}

static bool prepare(const hg_ctx *ctx, hg_arena *arena, descent *job) {
    const hg_lesson *lesson = job->lesson;
    size_t width = hg_design_width(lesson->design);
    job->columns = (hg_matrix){.rows = width, .cols = lesson->count};
    job->roots = HG_NEW_RAW(ctx, arena, double, lesson->count);
    job->bounds = HG_NEW_RAW(ctx, arena, double, width);
    job->pulls = HG_NEW_RAW(ctx, arena, double, width);
    job->last_weights = HG_NEW(ctx, arena, double, width);
    job->active = HG_NEW_RAW(ctx, arena, uint32_t, width);
    if (!hg_ok(ctx)) {
        return false;
    }
    for (size_t i = 0; i < lesson->count; i++) {
        job->roots[i] = sqrt(lesson->weights[i]);
    }
    job->slacks = hg_memdup(ctx, arena, job->roots, lesson->count, sizeof(double));
    job->losing = hg_memdup(ctx, arena, job->roots, lesson->count, sizeof(double));
    job->last_slacks = hg_memdup(ctx, arena, job->roots, lesson->count, sizeof(double));
    (hg_design_is_sparse(lesson->design) ? transpose_sparse : transpose_dense)(ctx, arena, job);
    for (size_t j = 0; j < width && hg_ok(ctx); j++) {
        hg_row column = hg_matrix_row(&job->columns, j);
        job->bounds[j] = 2 * hg_sum_of_squares(column.values, column.count, 0);
    }
    return hg_ok(ctx);
}

static double pull_on(const descent *job, size_t weight) {
    return 2 * hg_row_dot(job->lesson->design->products, hg_matrix_row(&job->columns, weight),
                          job->losing);
}

/* Three norms of the shortest subgradient. */
typedef struct {
    double sum;
    double length;
    double largest;
} norms;

/* Also finds every weight's pull. */
static norms measure(descent *job, double penalty) {
    norms found = {0};
    for (size_t j = 0; j < job->columns.rows; j++) {
        double pull = job->pulls[j] = pull_on(job, j);
        double excess = job->weights[j] != 0 ? fabs(pull - copysign(penalty, job->weights[j]))
                                             : hg_greater(fabs(pull) - penalty, 0);
        found.sum += excess;
        found.length += excess * excess;
        found.largest = hg_greater(excess, found.largest);
    }
    found.length = sqrt(found.length);
    return found;
}

static void choose_active(descent *job) {
    job->n_active = 0;
    for (uint32_t j = 0; j < job->columns.rows; j++) {
        bool in_use = job->weights[j] != 0 || job->last_weights[j] != 0;
        job->active[job->n_active] = j;
        job->n_active +=
            in_use || (fabs(job->pulls[j]) > NEARLY_IN * job->penalty && job->bounds[j] > 0);
    }
}

static void extrapolate(double *value, double *last, double momentum) {
    double now = *value;
    *value += momentum * (now - *last);
    *last = now;
}

static void carry_on(descent *job) {
    double momentum = job->streak / (job->streak + 3);
    for (size_t at = 0; at < job->n_active; at++) {
        extrapolate(&job->weights[job->active[at]], &job->last_weights[job->active[at]], momentum);
    }
    for (size_t i = 0; i < job->lesson->count; i++) {
        extrapolate(&job->slacks[i], &job->last_slacks[i], momentum);
        job->losing[i] = hg_greater(job->slacks[i], 0);
    }
}

static void lower_slacks(hg_row column, double change, double *restrict slacks,
                         double *restrict losing) {
    for (size_t i = 0; !column.columns && i < column.count; i++) {
        slacks[i] -= change * column.values[i];
        losing[i] = hg_greater(slacks[i], 0);
    }
    for (size_t at = 0; column.columns && at < column.count; at++) {
        size_t i = column.columns[at];
        slacks[i] -= change * column.values[at];
        losing[i] = (slacks[i] + fabs(slacks[i])) / 2; /* with no branch to mispredict */
    }
}

static void make_pass(descent *job, hg_random *random) {
    carry_on(job);
    hg_shuffle(random, job->active, job->n_active);
    double size = 0;
    for (size_t at = 0; at < job->n_active; at++) {
        size_t j = job->active[at];
        double aim = job->weights[j] * job->bounds[j] + pull_on(job, j);
        double next = copysign(hg_greater(fabs(aim) - job->penalty, 0), aim) / job->bounds[j] + 0.0;
        if (next != job->weights[j]) {
            lower_slacks(hg_matrix_row(&job->columns, j), next - job->weights[j], job->slacks,
                         job->losing);
            job->weights[j] = next;
        }
        size += fabs(next);
    }
    double objective = job->penalty * size + hg_sum_of_squares(job->losing, job->lesson->count, 0);
    job->streak = objective > job->objective ? 0 : job->streak + 1;
    job->objective = objective;
}

/* Whether the last pass moved no score by more than `change`, relative to it if it is above 1. */
static bool has_settled(const descent *job, double change) {
    for (size_t i = 0; i < job->lesson->count; i++) {
        double scale = fmax(job->roots[i], fabs(job->roots[i] - job->slacks[i]));
        if (!(fabs(job->slacks[i] - job->last_slacks[i]) <= change * scale)) {
            return false;
        }
    }
    return true;
}

bool hg_primal_descend(const hg_ctx *ctx, const hg_assignment *assignment, hg_descent *result) {
    HG_SCRATCH(scratch);
    descent job = {.lesson = assignment->lesson, .weights = result->weights, .objective = INFINITY};
    if (!prepare(ctx, &scratch, &job)) {
        return false;
    }
    hg_random random = hg_assignment_random(assignment);
    hg_goal goal = hg_goal_of(assignment->params, hg_lesson_minority(job.lesson));
    double last_penalty = 1 / hg_param_number(assignment->params, "C");
    norms first = measure(&job, last_penalty);
    job.penalty = last_penalty + first.largest;
    double left = 1;
    bool converged = false;
    size_t most = result->passes;
    for (result->passes = 0; result->passes < most && !converged && hg_ok(ctx);) {
        job.penalty *= job.penalty > NEGLIGIBLE * first.largest ? EASING : 0;
        job.penalty = fmax(job.penalty, last_penalty);
        choose_active(&job);
        size_t end = hg_min(result->passes + STAGE_PASSES, most);
        for (; result->passes < end && hg_ok(ctx); result->passes++) {
            make_pass(&job, &random);
        }
        norms now = measure(&job, last_penalty);
        converged = job.penalty == last_penalty && now.sum <= goal.gradient * first.sum &&
                    now.length <= goal.gradient * first.length && has_settled(&job, goal.change);
        hg_creep(ctx, &left, 0.08);
    }
    hg_advance(ctx, left);
    return converged;
}
