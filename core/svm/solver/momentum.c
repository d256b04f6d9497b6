#include "core/svm/solver/momentum.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_LEAP = 100,  /* strides */
    FREE_PER_STRAY = 64, /* with more strays than this allows, bringing them back undoes the gain */
};

/* Multiples of the stride from `last` to the present, and of that from `earlier` to `last`. */
typedef struct {
    const hg_waypoint *last;
    const hg_waypoint *earlier;
    double late;
    double early;
    const uint32_t *free;
    size_t n_free;
} leap;

static double extrapolate(const leap *plan, double now, double last, double earlier) {
    return now + plan->late * (now - last) + plan->early * (last - earlier);
}

/* The best multiples, if only the free variables were to move. False if there are none to trust. */
static bool aim(leap *plan, const hg_level *level) {
    const hg_variables *now = &level->variables;
    const hg_waypoint *last = plan->last;
    const hg_waypoint *earlier = plan->earlier;
    double middle = hg_mean_slope(now, plan->free, plan->n_free);
    double late_gain = 0;
    double early_gain = 0;
    for (size_t k = 0; k < plan->n_free; k++) {
        size_t i = plan->free[k];
        late_gain += (now->slope[i] - middle) * (now->value[i] - last->value[i]);
        early_gain += (now->slope[i] - middle) * (last->value[i] - earlier->value[i]);
    }
    double late_bend = 0;
    double cross_bend = 0;
    double early_bend = 0;
    for (size_t i = 0; i < level->count; i++) {
        double late_stride = now->value[i] - last->value[i];
        double early_fall = earlier->slope[i] - last->slope[i];
        late_bend += late_stride * (last->slope[i] - now->slope[i]);
        cross_bend += late_stride * early_fall;
        early_bend += (last->value[i] - earlier->value[i]) * early_fall;
    }
    double determinant = late_bend * early_bend - cross_bend * cross_bend;
    bool distinct = determinant > 1e-6 * late_bend * early_bend;
    plan->early = distinct ? (early_gain * late_bend - late_gain * cross_bend) / determinant : 0;
    plan->late = (late_gain - plan->early * cross_bend) / late_bend;
    return late_bend > 0 && fabs(plan->late) + fabs(plan->early) < LONGEST_LEAP;
}

/* Where the values come down once strays are back in their boxes, and as many free variables have
 * made up the sum. False if that takes too many. */
static bool find_landing(const leap *plan, const hg_level *level, double *landing) {
    const hg_variables *now = &level->variables;
    size_t strays = 0;
    double excess = 0;
    for (size_t i = 0; i < level->count; i++) {
        double value =
            extrapolate(plan, now->value[i], plan->last->value[i], plan->earlier->value[i]);
        landing[i] = fmin(fmax(value, now->lower[i]), now->upper[i]);
        strays += landing[i] != value;
        excess += landing[i] - now->value[i];
    }
    if (strays * FREE_PER_STRAY > plan->n_free) {
        return false;
    }
    size_t wanted = hg_max(strays, 1);
    for (size_t k = 0; k < plan->n_free && wanted > 0; k++) {
        size_t i = plan->free[hg_scatter(k, plan->n_free)];
        double value = landing[i] - excess / (double)wanted;
        if (value > now->lower[i] && value < now->upper[i]) {
            excess -= landing[i] - value;
            landing[i] = value;
            wanted--;
        }
    }
    return wanted == 0;
}

static bool mark(const hg_ctx *ctx, hg_arena *arena, const hg_level *level, double drift,
                 hg_waypoint *point) {
    if (!point->slope) {
        point->value = HG_NEW_RAW(ctx, arena, double, level->count);
        point->slope = HG_NEW_RAW(ctx, arena, double, level->count);
    }
    if (!hg_ok(ctx)) {
        return false;
    }
    memcpy(point->value, level->variables.value, level->count * sizeof(double));
    memcpy(point->slope, level->variables.slope, level->count * sizeof(double));
    point->drift = drift;
    return true;
}

/* The objective is quadratic, so it changes by the move times the mean of the slopes at its ends.
 * The moves sum to 0, so any level may be taken from those, and one in their midst keeps digits. */
static bool has_gained(const hg_level *level, const hg_waypoint *from, double middle) {
    const hg_variables *now = &level->variables;
    double gain = 0;
    for (size_t i = 0; i < level->count; i++) {
        gain += (from->slope[i] + now->slope[i] - 2 * middle) * (now->value[i] - from->value[i]);
    }
    return gain > 0;
}

/* The errors of a stride grow with it. */
static double added_drift(double multiple, double stride_drift) {
    return (2 + fabs(multiple)) * fabs(multiple) * stride_drift;
}

static void try_leap(const hg_ctx *ctx, hg_arena *scratch, leap *plan, hg_level *level,
                     double *drift) {
    hg_variables *now = &level->variables;
    double *landing = HG_NEW_RAW(ctx, scratch, double, level->count);
    hg_waypoint from = {0};
    if (!landing || !aim(plan, level) || !find_landing(plan, level, landing) ||
        !mark(ctx, scratch, level, *drift, &from)) {
        return;
    }
    const hg_waypoint *last = plan->last;
    const hg_waypoint *earlier = plan->earlier;
    for (size_t i = 0; i < level->count; i++) {
        now->value[i] = extrapolate(plan, now->value[i], last->value[i], earlier->value[i]);
        now->slope[i] = extrapolate(plan, now->slope[i], last->slope[i], earlier->slope[i]);
    }
    *drift += added_drift(plan->late, from.drift - last->drift) +
              added_drift(plan->early, last->drift - earlier->drift);
    hg_assign(ctx, level->matrix, now, NULL, landing, level->count, drift);
    if (!has_gained(level, &from, from.slope[plan->free[0]])) {
        memcpy(now->value, from.value, level->count * sizeof(double));
        memcpy(now->slope, from.slope, level->count * sizeof(double));
        *drift = from.drift;
    }
}

bool hg_momentum_follow(const hg_ctx *ctx, hg_momentum *momentum, hg_level *level, size_t n_moved,
                        double *drift) {
    momentum->moves += n_moved;
    if (momentum->moves < hg_max(momentum->due, HG_MAX_BLOCK)) {
        return true;
    }
    HG_SCRATCH(scratch);
    uint32_t *free = HG_NEW_RAW(ctx, &scratch, uint32_t, level->count);
    if (!free) {
        return false;
    }
    size_t n_free = hg_level_simd(level)->find_free(&level->variables, free, level->count);
    momentum->moves = 0;
    momentum->due = n_free;
    if (n_free < hg_working_set_capacity(level->count)) {
        momentum->n_waypoints = 0;
        return true;
    }
    if (momentum->n_waypoints > 0) {
        leap plan = {.last = &momentum->last,
                     .earlier = momentum->n_waypoints > 1 ? &momentum->earlier : &momentum->last,
                     .free = free,
                     .n_free = n_free};
        try_leap(ctx, &scratch, &plan, level, drift);
    }
    hg_waypoint spare = momentum->earlier;
    momentum->earlier = momentum->last;
    momentum->last = spare;
    momentum->n_waypoints++;
    return mark(ctx, momentum->arena, level, *drift, &momentum->last);
}
