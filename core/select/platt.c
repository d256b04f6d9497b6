/* Newton's method with backtracking, on targets pulled in from 0 and 1, after Lin, Lin and Weng,
 * "A note on Platt's probabilistic outputs for support vector machines" (2007). */
#include "core/select/platt.h"

#include "core/base/parallel.h"
#include "core/select/buckets.h"

#include <math.h>
#include <string.h>

enum { MAX_NEWTON_STEPS = 100, MAX_HALVINGS = 30 };

typedef struct {
    double margin;
    double weight;
    double target; /* 1 or 0 at first */
} point;

/* The cross-entropy of a sigmoid, and its first and second derivatives. */
typedef struct {
    double value;
    double by_slope, by_offset;
    double by_slope_twice, by_both, by_offset_twice;
} loss;

static loss measure(const point *points, size_t count, hg_sigmoid sigmoid) {
    loss sum = {.by_slope_twice = 1e-12, .by_offset_twice = 1e-12};
    for (const point *at = points; at < points + count; at++) {
        double odds = sigmoid.slope * at->margin + sigmoid.offset;
        double tail = exp(-fabs(odds));
        double larger = 1 / (1 + tail);
        double miss = at->weight * ((odds > 0 ? larger : tail * larger) - at->target);
        double curve = at->weight * tail * larger * larger;
        sum.value += at->weight * ((odds > 0 ? odds : 0) - at->target * odds - log(larger));
        sum.by_slope += miss * at->margin;
        sum.by_offset += miss;
        sum.by_slope_twice += curve * at->margin * at->margin;
        sum.by_both += curve * at->margin;
        sum.by_offset_twice += curve;
    }
    return sum;
}

static hg_sigmoid descend(const hg_ctx *ctx, const point *points, size_t count,
                          hg_sigmoid sigmoid) {
    loss here = measure(points, count, sigmoid);
    for (int step = 0; step < MAX_NEWTON_STEPS && hg_ok(ctx); step++) {
        double determinant =
            here.by_slope_twice * here.by_offset_twice - here.by_both * here.by_both;
        hg_sigmoid move = {
            (here.by_both * here.by_offset - here.by_offset_twice * here.by_slope) / determinant,
            (here.by_both * here.by_slope - here.by_slope_twice * here.by_offset) / determinant};
        double fall = -(here.by_slope * move.slope + here.by_offset * move.offset);
        if (!(fall > 1e-11)) {
            break;
        }
        for (int halvings = 0;; halvings++) {
            double length = ldexp(1, -halvings);
            hg_sigmoid tried = {sigmoid.slope + length * move.slope,
                                sigmoid.offset + length * move.offset};
            loss there = measure(points, count, tried);
            if (there.value <= here.value - 1e-4 * length * fall) {
                sigmoid = tried;
                here = there;
                break;
            }
            if (halvings == MAX_HALVINGS) {
                return sigmoid;
            }
        }
    }
    return sigmoid;
}

static hg_sigmoid fit_sigmoid(const hg_ctx *ctx, point *points, size_t count) {
    double positive = 0;
    double negative = 0;
    double widest = 0;
    for (size_t i = 0; i < count; i++) {
        *(points[i].target > 0 ? &positive : &negative) += points[i].weight;
        widest = fmax(widest, fabs(points[i].margin));
    }
    /* Weights count as rows, but ones that sum to 1 do not make the evidence a single row. */
    double total = positive + negative;
    double rows = fmax(total, (double)count);
    double high = 1 - 1 / (positive / total * rows + 2);
    double low = 1 / (negative / total * rows + 2);
    for (size_t i = 0; i < count; i++) {
        points[i] = (point){widest > 0 ? points[i].margin / widest : 0, points[i].weight / total,
                            points[i].target > 0 ? high : low};
    }
    double mean = (positive * high + negative * low) / total;
    hg_sigmoid flat = {0, log(mean / (1 - mean))};
    hg_sigmoid best = descend(ctx, points, count, flat);
    double slope = best.slope / widest;
    return slope > 0 && isfinite(slope) ? (hg_sigmoid){slope, best.offset} : flat;
}

size_t hg_held_out_width(hg_layout layout, int32_t n_classes) {
    return layout == HG_PAIR_MARGINS ? (size_t)n_classes - 1 : hg_raw_width(layout, n_classes);
}

void hg_held_out_keep(hg_layout layout, int32_t n_classes, int32_t own, const double *raw,
                      double *kept) {
    if (layout != HG_PAIR_MARGINS) {
        memcpy(kept, raw, hg_raw_width(layout, n_classes) * sizeof *raw);
        return;
    }
    for (int32_t other = 0; other < n_classes; other++) {
        if (other != own) {
            *kept++ = raw[other < own ? hg_pair_index(n_classes, other, own)
                                      : hg_pair_index(n_classes, own, other)];
        }
    }
}

typedef struct {
    const hg_problem *problem;
    const double *scores;
    size_t width;
    hg_buckets by_class;
    hg_sigmoid *sigmoids;
} calibration;

static size_t add_class(const calibration *job, int32_t label, size_t column, bool positive,
                        point *points) {
    size_t count = hg_bucket_size(&job->by_class, label);
    const uint32_t *rows = hg_bucket(&job->by_class, label);
    for (size_t i = 0; i < count; i++) {
        points[i] = (point){job->scores[rows[i] * job->width + column],
                            job->problem->sample_weights[rows[i]], positive};
    }
    return count;
}

static void fit_against_rest(const hg_ctx *ctx, void *arg, size_t column, int worker) {
    (void)worker;
    const calibration *job = arg;
    HG_SCRATCH(scratch);
    point *points = HG_NEW_RAW(ctx, &scratch, point, job->problem->x.rows);
    if (points) {
        int32_t positive = job->width == 1 ? 1 : (int32_t)column;
        size_t count = 0;
        for (int32_t label = 0; label < job->problem->n_classes; label++) {
            count += add_class(job, label, column, label == positive, points + count);
        }
        job->sigmoids[column] = fit_sigmoid(ctx, points, count);
    }
}

static void fit_pairs_of(const hg_ctx *ctx, void *arg, size_t index, int worker) {
    (void)worker;
    const calibration *job = arg;
    int32_t first = (int32_t)index;
    HG_SCRATCH(scratch);
    point *points = HG_NEW_RAW(ctx, &scratch, point, job->problem->x.rows);
    for (int32_t second = first + 1; points && second < job->problem->n_classes; second++) {
        size_t count = add_class(job, first, (size_t)second - 1, true, points);
        count += add_class(job, second, (size_t)first, false, points + count);
        job->sigmoids[hg_pair_index(job->problem->n_classes, first, second)] =
            fit_sigmoid(ctx, points, count);
    }
}

bool hg_platt_fit(const hg_ctx *ctx, const hg_problem *problem, hg_layout layout,
                  const double *scores, hg_sigmoid *sigmoids) {
    HG_SCRATCH(scratch);
    calibration job = {problem, scores, hg_held_out_width(layout, problem->n_classes),
                       .sigmoids = sigmoids};
    bool pairs = layout == HG_PAIR_MARGINS && problem->n_classes > 2;
    return hg_buckets_fill(ctx, &scratch, problem->y, problem->x.rows, problem->n_classes,
                           &job.by_class) &&
           hg_parallel_for(ctx, job.width, pairs ? fit_pairs_of : fit_against_rest, &job);
}
