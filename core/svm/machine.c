/* Every solve after the first starts from an earlier solution and keeps its cached kernel rows.
 * A row is held out by closing its box to [0, 0]. Its slope is still kept up, which gives its
 * score for nothing. */
#include "core/svm/machine.h"

#include "core/svm/twins.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Products of C and a weight are cut to this, so that sums of values cannot overflow. */
static const double WIDEST_BOX = 1e150;

/* A share of a value that is only rounding. */
static const double CRUMB = 1e-13;
/* One solution says little about that for a C this many times larger. */
static const double LONGEST_LEAP = 1000;

typedef struct {
    const hg_training *training;
    const hg_contest *contest;
    hg_smo smo;
    hg_smo_limits fold_limits;
} trainer;

enum { NO_FOLD = -2, SEVERAL_FOLDS = -3 };

static double bound_of(const trainer *self, double cost, uint32_t row) {
    double bound = cost * self->training->problem->weights[row];
    return bound < WIDEST_BOX ? bound : WIDEST_BOX;
}

/* A variable's box is the sum of those of its twins, less any in the fold that is held out. */
static void set_box(trainer *self, size_t i, double cost, int32_t fold) {
    const hg_training *training = self->training;
    double bound = 0;
    for (uint32_t row = self->contest->rows[i]; row != HG_NO_TWIN; row = training->twins[row]) {
        if (fold == NO_FOLD || training->held_out->folds[row] != fold) {
            bound += bound_of(self, cost, row);
        }
    }
    self->smo.variables.lower[i] = self->smo.target[i] > 0 ? 0 : -bound;
    self->smo.variables.upper[i] = self->smo.target[i] > 0 ? bound : 0;
}

static void set_boxes(trainer *self, double cost) {
    for (size_t i = 0; i < self->smo.count; i++) {
        set_box(self, i, cost, NO_FOLD);
    }
}

/* Values at their bound mostly stay there as it grows, so where they are most, all grow with it. */
static void raise_cost(trainer *self, double from, double to) {
    hg_variables *variables = &self->smo.variables;
    size_t n_support = 0;
    size_t n_bounded = 0;
    for (size_t i = 0; i < self->smo.count; i++) {
        n_support += variables->value[i] != 0;
        n_bounded += fabs(variables->value[i]) == variables->upper[i] - variables->lower[i];
    }
    set_boxes(self, to);
    if (2 * n_bounded <= n_support || to / from > LONGEST_LEAP || to > sqrt(WIDEST_BOX)) {
        return;
    }
    hg_smo_scale(&self->smo, to / from);
    for (size_t i = 0; i < self->smo.count; i++) {
        double bound = variables->upper[i] + variables->lower[i];
        if (fabs(variables->value[i]) > fabs(bound) * (1 - CRUMB)) {
            variables->value[i] = bound;
        }
    }
}

/* What centring a linear kernel's rows added to the intercept. */
static double centring_shift(const hg_space *space, const hg_machine *machine) {
    const hg_points *points = &space->points[HG_DOUBLE];
    double shift = 0;
    if (space->kernel.kind == HG_LINEAR && space->centre) {
        for (size_t s = 0; s < machine->count; s++) {
            const double *x = hg_points_row(points, machine->rows[s]);
            for (size_t k = 0; k < points->matrix.cols; k++) {
                shift += machine->coefficients[s] * x[k] * space->centre[k];
            }
        }
    }
    return shift;
}

typedef struct {
    int32_t class;
    uint32_t row;
    double coefficient;
} term;

static int compare_terms(const void *left, const void *right) {
    const term *a = left;
    const term *b = right;
    return a->class != b->class ? a->class - b->class : (a->row > b->row) - (a->row < b->row);
}

/* Each value fills its twins' boxes one by one, which leaves the fewest support vectors. */
static const term *list_terms(const hg_ctx *ctx, hg_buffer *terms, const trainer *self,
                              double cost) {
    bool in_order = true;
    for (size_t i = 0; i < self->smo.count; i++) {
        double value = self->smo.variables.value[i];
        double left = fabs(value);
        for (uint32_t row = self->contest->rows[i]; left > fabs(value) * CRUMB && row != HG_NO_TWIN;
             row = self->training->twins[row]) {
            double bound = bound_of(self, cost, row);
            double taken = left + fabs(value) * CRUMB < bound ? left : bound;
            term next = {self->training->problem->y[row], row, copysign(taken, value)};
            hg_buffer_append(ctx, terms, &next, sizeof next);
            in_order &= row == self->contest->rows[i];
            left -= taken;
        }
    }
    if (!in_order && hg_ok(ctx)) {
        qsort(terms->data, terms->size / sizeof(term), sizeof(term), compare_terms);
    }
    return (const term *)(void *)terms->data;
}

static bool keep(const hg_ctx *ctx, const trainer *self, double cost, hg_smo_result result,
                 hg_machine *out) {
    HG_SCRATCH_BUFFER(buffer);
    const term *terms = list_terms(ctx, &buffer, self, cost);
    size_t count = buffer.size / sizeof *terms;
    uint32_t *rows = HG_NEW_RAW(ctx, self->training->arena, uint32_t, count);
    double *coefficients = HG_NEW_RAW(ctx, self->training->arena, double, count);
    if (!hg_ok(ctx)) {
        return false;
    }
    for (size_t s = 0; s < count; s++) {
        rows[s] = terms[s].row;
        coefficients[s] = terms[s].coefficient;
    }
    *out = (hg_machine){count, rows, coefficients, result.intercept, result.converged};
    out->intercept -= centring_shift(&self->training->space, out);
    return hg_kernel_check(ctx, &out->intercept, 1);
}

/* The variables that may have a row in one fold. */
typedef struct {
    int32_t fold;
    size_t count;
    uint32_t *members;
} holding;

static void pick_fold(holding *held, const int32_t *fold_of, size_t count) {
    size_t picked = 0;
    for (size_t i = 0; i < count; i++) {
        held->members[picked] = (uint32_t)i;
        picked += (fold_of[i] == held->fold) | (fold_of[i] == SEVERAL_FOLDS);
    }
    held->count = picked;
}

static void write_scores(const trainer *self, const holding *held, double intercept) {
    const hg_training *training = self->training;
    const hg_contest *contest = self->contest;
    bool paired = contest->negative >= 0;
    size_t width = (size_t)training->problem->n_classes - paired;
    for (size_t k = 0; k < held->count; k++) {
        size_t i = held->members[k];
        int32_t own = self->smo.target[i] > 0 ? contest->positive : contest->negative;
        int32_t other = contest->positive + contest->negative - own;
        int32_t column = paired ? other - (other > own) : contest->positive;
        for (uint32_t row = contest->rows[i]; row != HG_NO_TWIN; row = training->twins[row]) {
            if (training->held_out->folds[row] == held->fold) {
                training->held_out->scores[row * width + (size_t)column] =
                    self->smo.target[i] - self->smo.variables.slope[i] + intercept;
            }
        }
    }
}

/* Takes `excess` from the sum by moving values towards 0, the free ones before any others. */
static void rebalance(const trainer *self, double *values, double excess) {
    const hg_variables *variables = &self->smo.variables;
    for (int bounded_too = 0; bounded_too <= 1; bounded_too++) {
        for (size_t i = 0; i < self->smo.count && excess != 0; i++) {
            bool is_free = fabs(values[i]) < variables->upper[i] - variables->lower[i];
            if (values[i] != 0 && (values[i] > 0) == (excess > 0) && (is_free || bounded_too)) {
                double cut = fabs(values[i]) < fabs(excess) ? values[i] : excess;
                values[i] -= cut;
                excess -= cut;
            }
        }
    }
}

/* `values` is scratch. */
static void solve_fold(const hg_ctx *ctx, trainer *self, const holding *held, double *values) {
    hg_variables *variables = &self->smo.variables;
    memcpy(values, variables->value, self->smo.count * sizeof *values);
    double excess = 0;
    for (size_t k = 0; k < held->count; k++) {
        size_t i = held->members[k];
        set_box(self, i, self->training->costs[0], held->fold);
        double bound = variables->upper[i] + variables->lower[i];
        if (fabs(values[i]) > fabs(bound)) {
            excess += bound - values[i];
            values[i] = bound;
        }
    }
    rebalance(self, values, excess);
    hg_smo_result result;
    if (hg_smo_move_to(ctx, &self->smo, values) &&
        hg_smo_solve(ctx, &self->smo, self->fold_limits, &result)) {
        write_scores(self, held, result.intercept);
    }
}

static bool score_held_out(const hg_ctx *ctx, trainer *self, hg_smo_result result) {
    const hg_held_out *held_out = self->training->held_out;
    /* The folds of a problem that stalled would stall too, so together they get as long again. */
    self->fold_limits = self->training->limits;
    if (!result.converged) {
        self->fold_limits.max_steps = result.steps / (uint64_t)held_out->n_folds + 1;
    }
    size_t count = self->smo.count;
    HG_SCRATCH(scratch);
    hg_smo_snapshot full;
    int32_t *fold_of = HG_NEW_RAW(ctx, &scratch, int32_t, count);
    double *values = HG_NEW_RAW(ctx, &scratch, double, count);
    holding held = {.fold = -1, .members = HG_NEW_RAW(ctx, &scratch, uint32_t, count)};
    if (!hg_smo_save(ctx, &scratch, &self->smo, &full) || !hg_ok(ctx)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t row = self->contest->rows[i];
        fold_of[i] =
            self->training->twins[row] == HG_NO_TWIN ? held_out->folds[row] : SEVERAL_FOLDS;
    }
    pick_fold(&held, fold_of, count);
    write_scores(self, &held, result.intercept);
    hg_ctx part = hg_part(ctx, 1.0 / held_out->n_folds);
    for (held.fold = 0; held.fold < held_out->n_folds && hg_smo_restore(ctx, &self->smo, &full);
         held.fold++) {
        pick_fold(&held, fold_of, count);
        solve_fold(&part, self, &held, values);
    }
    return hg_ok(ctx);
}

bool hg_machine_train(const hg_ctx *ctx, const hg_training *training, const hg_contest *contest,
                      const hg_smo_memory *memory, hg_machine *out, size_t stride) {
    HG_SCRATCH(scratch);
    double *target = HG_NEW_RAW(ctx, &scratch, double, contest->count);
    for (size_t i = 0; target && i < contest->count; i++) {
        target[i] = training->problem->y[contest->rows[i]] == contest->positive ? 1 : -1;
    }
    trainer self = {.training = training, .contest = contest};
    if (!target || !hg_smo_open(ctx, &scratch, &training->space, contest->rows, target,
                                contest->count, memory, &self.smo)) {
        return false;
    }
    double share = training->held_out ? 0.4 : 1;
    hg_ctx part = hg_part(ctx, share / (double)training->n_costs);
    hg_smo_result result = {0};
    for (size_t c = 0; c < training->n_costs; c++) {
        if (c == 0) {
            set_boxes(&self, training->costs[0]);
        } else {
            raise_cost(&self, training->costs[c - 1], training->costs[c]);
        }
        if (!hg_smo_solve(&part, &self.smo, training->limits, &result) ||
            !keep(ctx, &self, training->costs[c], result, out + c * stride)) {
            return false;
        }
    }
    hg_ctx rest = hg_part(ctx, 1 - share);
    return !training->held_out || score_held_out(&rest, &self, result);
}

bool hg_machines_converged(const hg_machine *machines, size_t count) {
    bool converged = true;
    for (size_t m = 0; m < count; m++) {
        converged &= machines[m].converged;
    }
    return converged;
}
