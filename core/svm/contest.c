#include "core/svm/contest.h"

#include <string.h>

bool hg_roster_open(const hg_ctx *ctx, hg_arena *arena, const hg_problem *problem,
                    const int32_t *folds, hg_layout layout, hg_roster *out) {
    size_t n_rows = problem->x.rows;
    HG_SCRATCH(scratch);
    const uint32_t *twins = hg_find_twins(ctx, arena, &problem->x, problem->y);
    int32_t *keys = hg_memdup(ctx, &scratch, problem->y, n_rows, sizeof *keys);
    hg_entrant *entrants = HG_NEW_RAW(ctx, arena, hg_entrant, n_rows);
    *out = (hg_roster){problem, folds, layout, twins, .entrants = entrants};
    if (!twins || !keys || !entrants) {
        return false;
    }
    for (size_t i = 0; i < n_rows; i++) {
        if (twins[i] != HG_NO_TWIN) {
            keys[twins[i]] = problem->n_classes;
        }
    }
    if (!hg_buckets_fill(ctx, arena, keys, n_rows, problem->n_classes + 1, &out->classes)) {
        return false;
    }
    for (size_t i = 0; i < out->classes.starts[problem->n_classes]; i++) {
        uint32_t row = out->classes.rows[i];
        entrants[i] = (hg_entrant){problem->weights[row], 0, twins[row] != HG_NO_TWIN};
        for (; folds && row != HG_NO_TWIN; row = twins[row]) {
            entrants[i].folds |= hg_fold_bit(folds[row]);
        }
    }
    return true;
}

size_t hg_roster_largest(const hg_roster *roster) {
    int32_t n_classes = roster->problem->n_classes;
    if (roster->layout == HG_CLASS_MARGINS) {
        return roster->classes.starts[n_classes];
    }
    size_t first = 0;
    size_t second = 0;
    for (int32_t label = 0; label < n_classes; label++) {
        size_t size = hg_bucket_size(&roster->classes, label);
        second = hg_max(second, hg_min(first, size));
        first = hg_max(first, size);
    }
    return first + second;
}

/* A pair's entries of an array that is in the roster's order. */
static void *join(const hg_ctx *ctx, hg_arena *arena, const hg_contest *pair, const void *all,
                  size_t size) {
    const uint32_t *starts = pair->roster->classes.starts;
    char *both = hg_alloc_raw(ctx, arena, pair->count, size);
    if (both) {
        memcpy(both, (const char *)all + starts[pair->positive] * size, pair->split * size);
        memcpy(both + pair->split * size, (const char *)all + starts[pair->negative] * size,
               (pair->count - pair->split) * size);
    }
    return both;
}

/* The positive class begins at `first`. */
static bool set_targets(const hg_ctx *ctx, hg_arena *arena, size_t first, hg_contest *contest) {
    size_t end = first + hg_bucket_size(&contest->roster->classes, contest->positive);
    double *target = HG_NEW_RAW(ctx, arena, double, contest->count);
    for (size_t i = 0; target && i < contest->count; i++) {
        target[i] = i >= first && i < end ? 1 : -1;
    }
    contest->target = target;
    return hg_ok(ctx);
}

bool hg_contest_draw(const hg_ctx *ctx, hg_arena *arena, const hg_roster *roster, size_t column,
                     hg_contest *out) {
    const hg_buckets *classes = &roster->classes;
    int32_t n_classes = roster->problem->n_classes;
    if (n_classes == 2 || roster->layout == HG_CLASS_MARGINS) {
        *out = (hg_contest){.roster = roster,
                            .positive = n_classes == 2 ? 1 : (int32_t)column,
                            .negative = n_classes == 2 ? 0 : -1,
                            .count = classes->starts[n_classes],
                            .split = classes->starts[n_classes],
                            .rows = classes->rows,
                            .entrants = roster->entrants};
        return set_targets(ctx, arena, classes->starts[out->positive], out);
    }
    hg_class_pair pair = hg_pair_at(n_classes, column);
    size_t split = hg_bucket_size(classes, pair.first);
    *out = (hg_contest){.roster = roster,
                        .positive = pair.first,
                        .negative = pair.second,
                        .count = split + hg_bucket_size(classes, pair.second),
                        .split = split};
    out->rows = join(ctx, arena, out, classes->rows, sizeof *out->rows);
    out->entrants = join(ctx, arena, out, roster->entrants, sizeof *out->entrants);
    return set_targets(ctx, arena, 0, out);
}

bool hg_contest_part(const hg_ctx *ctx, hg_arena *arena, const hg_contest *whole,
                     const uint32_t *members, size_t count, hg_contest *out) {
    *out = (hg_contest){
        .roster = whole->roster,
        .positive = whole->positive,
        .negative = whole->negative,
        .count = count,
        .rows = hg_gather(ctx, arena, whole->rows, sizeof *whole->rows, members, count),
        .entrants = hg_gather(ctx, arena, whole->entrants, sizeof *whole->entrants, members, count),
        .target = hg_gather(ctx, arena, whole->target, sizeof *whole->target, members, count)};
    return hg_ok(ctx);
}

inline double hg_contest_bound(const hg_contest *contest, size_t i, double cost,
                               int32_t held_fold) {
    const hg_entrant *entrant = &contest->entrants[i];
    if (!entrant->has_twins) {
        return entrant->folds == hg_fold_bit(held_fold) ? 0 : hg_bound(cost, entrant->weight);
    }
    const hg_roster *roster = contest->roster;
    double bound = 0;
    for (uint32_t row = contest->rows[i]; row != HG_NO_TWIN; row = roster->twins[row]) {
        if (held_fold == HG_NO_FOLD || roster->folds[row] != held_fold) {
            bound += hg_bound(cost, roster->problem->weights[row]);
        }
    }
    return bound;
}

void hg_contest_set_boxes(const hg_contest *contest, const uint32_t *members, size_t count,
                          double cost, int32_t held_fold, const hg_variables *variables) {
    for (size_t k = 0; k < count; k++) {
        size_t i = members ? members[k] : k;
        double bound = hg_contest_bound(contest, i, cost, held_fold);
        bool positive = contest->target[i] > 0;
        variables->lower[i] = positive ? 0 : -bound;
        variables->upper[i] = positive ? bound : 0;
    }
}
