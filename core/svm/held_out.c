/* A fold is the full problem with the boxes of some rows closed to [0, 0]. Their slopes are still
 * kept up, which gives their scores for nothing.
 *
 * Each fold starts from the full solution. Where it pays, it is first solved on a core of the
 * support vectors and the rows nearest to the margin, which leaves little more to do. One pass over
 * the kernel then gives every fold its slopes, and each is finished on all the rows. */
#include "core/svm/held_out.h"

#include <math.h>
#include <string.h>

enum {
    SLACK_BINS = 256, /* eight for each power of two, up to a slack of 2^8 */
    CORE_PER_SUPPORT = 2,
    SMALLEST_CORE_SHARE = 16, /* one row in this many */
    LARGEST_CORE_SHARE = 3,
};

typedef struct {
    size_t n_held;
    uint32_t *held; /* the variables that have a row in the fold */
    double intercept;
} fold;

/* Each array has an entry for each fold. */
typedef struct {
    fold *folds;
    hg_smo_state *states;
} folding;

static bool list_held(const hg_ctx *ctx, hg_arena *arena, const hg_contest *contest, int32_t number,
                      fold *out) {
    uint32_t *held = HG_NEW_RAW(ctx, arena, uint32_t, contest->count);
    size_t count = 0;
    for (size_t i = 0; held && i < contest->count; i++) {
        held[count] = (uint32_t)i;
        count += (contest->entrants[i].folds & hg_fold_bit(number)) != 0;
    }
    *out = (fold){.n_held = count, .held = held};
    return held != NULL;
}

/* Takes `excess` from the sum by moving values towards 0, the free ones before any others. */
static void rebalance(const hg_smo *smo, double *values, double excess) {
    const hg_variables *variables = &smo->variables;
    for (int bounded_too = 0; bounded_too <= 1; bounded_too++) {
        for (size_t i = 0; i < smo->count && excess != 0; i++) {
            bool is_free = fabs(values[i]) < variables->upper[i] - variables->lower[i];
            if (values[i] != 0 && (values[i] > 0) == (excess > 0) && (is_free || bounded_too)) {
                double cut = fabs(values[i]) < fabs(excess) ? values[i] : excess;
                values[i] -= cut;
                excess -= cut;
            }
        }
    }
}

/* Moves the full solution's `values` into a fold's boxes, keeping their sum. */
static void confine(const hg_solution *full, const fold *part, int32_t number, double *values) {
    double excess = 0;
    for (size_t k = 0; k < part->n_held; k++) {
        size_t i = part->held[k];
        double bound = values[i] == 0 ? 0 : hg_contest_bound(full->contest, i, full->cost, number);
        if (fabs(values[i]) > bound) {
            bound = copysign(bound, values[i]);
            excess += bound - values[i];
            values[i] = bound;
        }
    }
    rebalance(full->smo, values, excess);
}

/* Bin 0 is for the support vectors. The rest go by the logarithm of their distance from the margin,
 * which a float's exponent and next three bits give. */
static uint32_t slack_bin(const hg_variables *variables, size_t i, double intercept) {
    float slack = (float)fabs(variables->slope[i] - intercept);
    int32_t bits;
    memcpy(&bits, &slack, sizeof bits);
    int32_t bin = (bits >> 20) - (127 + 8) * 8 + SLACK_BINS;
    bin = bin < 1 ? 1 : bin < SLACK_BINS ? bin : SLACK_BINS - 1;
    return variables->value[i] != 0 ? 0 : (uint32_t)bin;
}

/* Returns how many `members` the core has, or 0 if it would save little. */
static size_t choose_core(const hg_solution *full, uint32_t *members) {
    const hg_smo *smo = full->smo;
    /* Rows that are cached cost less to read than a core's would to compute. */
    if (smo->matrix.caches || !full->result.converged) {
        return 0;
    }
    size_t counts[SLACK_BINS] = {0};
    for (size_t i = 0; i < smo->count; i++) {
        members[i] = slack_bin(&smo->variables, i, full->result.intercept);
        counts[members[i]]++;
    }
    size_t room = hg_max(CORE_PER_SUPPORT * counts[0], smo->count / SMALLEST_CORE_SHARE);
    if (room > smo->count / LARGEST_CORE_SHARE || room == 0) {
        return 0;
    }
    size_t last = 0;
    for (; counts[last] < room; last++) {
        room -= counts[last];
    }
    size_t count = 0;
    for (size_t i = 0; i < smo->count; i++) {
        size_t bin = members[i];
        bool borderline = (bin == last) & (room > 0);
        room -= borderline;
        members[count] = (uint32_t)i;
        count += (bin < last) | borderline;
    }
    return count;
}

static bool solve_folds(const hg_ctx *ctx, hg_arena *arena, const hg_solution *full,
                        int32_t n_folds, folding *out);

/* Writes over the core's values in each of `starts`. */
static bool solve_core(const hg_ctx *ctx, const hg_solution *full, const uint32_t *members,
                       size_t count, int32_t n_folds, const hg_smo_state *starts) {
    HG_SCRATCH(scratch);
    hg_contest contest;
    hg_smo smo;
    hg_solution core = {&contest, full->cost, &smo, full->limits, full->result};
    hg_ctx silent = hg_part(ctx, 0);
    folding solved;
    if (!hg_contest_part(ctx, &scratch, full->contest, members, count, &contest) ||
        !hg_smo_open_part(ctx, &scratch, full->smo, members, count, &smo) ||
        !solve_folds(&silent, &scratch, &core, n_folds, &solved)) {
        return false;
    }
    for (int32_t number = 0; number < n_folds; number++) {
        for (size_t i = 0; i < count; i++) {
            starts[number].value[members[i]] = solved.states[number].value[i];
        }
    }
    return true;
}

static bool start_folds(const hg_ctx *ctx, const hg_solution *full, int32_t n_folds,
                        const folding *all) {
    HG_SCRATCH(scratch);
    uint32_t *members = HG_NEW_RAW(ctx, &scratch, uint32_t, full->smo->count);
    if (!members) {
        return false;
    }
    size_t n_core = choose_core(full, members);
    for (int32_t number = 0; n_core == 0 && number < n_folds; number++) {
        confine(full, &all->folds[number], number, all->states[number].value);
    }
    return (n_core == 0 || solve_core(ctx, full, members, n_core, n_folds, all->states)) &&
           hg_smo_branch(ctx, full->smo, all->states, (size_t)n_folds);
}

static bool finish_fold(const hg_ctx *ctx, const hg_solution *full, hg_smo_limits limits,
                        int32_t number, fold *part, const hg_smo_state *state) {
    hg_smo *smo = full->smo;
    hg_smo_result result;
    hg_contest_set_boxes(full->contest, part->held, part->n_held, full->cost, number,
                         &smo->variables);
    if (!hg_smo_resume(ctx, smo, state) || !hg_smo_solve(ctx, smo, limits, &result)) {
        return false;
    }
    part->intercept = result.intercept;
    hg_contest_set_boxes(full->contest, part->held, part->n_held, full->cost, HG_NO_FOLD,
                         &smo->variables);
    return true;
}

static bool solve_folds(const hg_ctx *ctx, hg_arena *arena, const hg_solution *full,
                        int32_t n_folds, folding *out) {
    *out = (folding){HG_NEW(ctx, arena, fold, (size_t)n_folds),
                     HG_NEW(ctx, arena, hg_smo_state, (size_t)n_folds)};
    for (int32_t number = 0; number < n_folds && hg_ok(ctx); number++) {
        list_held(ctx, arena, full->contest, number, &out->folds[number]);
        hg_smo_save(ctx, arena, full->smo, &out->states[number]);
    }
    if (!hg_ok(ctx) || !start_folds(ctx, full, n_folds, out)) {
        return false;
    }
    /* The folds of a problem that stalled would stall too, so together they get as long again. */
    hg_smo_limits limits = full->limits;
    if (!full->result.converged) {
        limits.max_steps = full->result.steps / (uint64_t)n_folds + 1;
    }
    hg_ctx part = hg_part(ctx, 1.0 / n_folds);
    for (int32_t number = 0; number < n_folds && hg_ok(ctx); number++) {
        finish_fold(&part, full, limits, number, &out->folds[number], &out->states[number]);
    }
    return hg_ok(ctx);
}

static void write_scores(const hg_contest *contest, const fold *part, int32_t number,
                         const double *slopes, double *scores) {
    const hg_roster *roster = contest->roster;
    bool paired = contest->negative >= 0;
    size_t width = (size_t)roster->problem->n_classes - paired;
    for (size_t k = 0; k < part->n_held; k++) {
        size_t i = part->held[k];
        int32_t own = contest->target[i] > 0 ? contest->positive : contest->negative;
        int32_t other = contest->positive + contest->negative - own;
        double *column = scores + (paired ? other - (other > own) : contest->positive);
        double score = contest->target[i] - slopes[i] + part->intercept;
        if (!contest->entrants[i].has_twins) {
            column[contest->rows[i] * width] = score;
            continue;
        }
        for (uint32_t row = contest->rows[i]; row != HG_NO_TWIN; row = roster->twins[row]) {
            if (roster->folds[row] == number) {
                column[row * width] = score;
            }
        }
    }
}

bool hg_score_held_out(const hg_ctx *ctx, const hg_solution *full, const hg_held_out *held_out) {
    HG_SCRATCH(scratch);
    fold never_held;
    folding solved;
    if (!list_held(ctx, &scratch, full->contest, -1, &never_held)) {
        return false;
    }
    never_held.intercept = full->result.intercept;
    write_scores(full->contest, &never_held, -1, full->smo->variables.slope, held_out->scores);
    if (!solve_folds(ctx, &scratch, full, held_out->n_folds, &solved)) {
        return false;
    }
    for (int32_t number = 0; number < held_out->n_folds; number++) {
        write_scores(full->contest, &solved.folds[number], number, solved.states[number].slope,
                     held_out->scores);
    }
    return true;
}
