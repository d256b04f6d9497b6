/* Each column is first copied into a run of its own, where every later pass is a plain loop. */
#include "core/pipeline/statistics.h"

#include "core/base/parallel.h"

#include <float.h>

enum { LANES = 4, STRIP_COLUMNS = 8, STRIP_BYTES = 32 << 20, VALUES_WORTH_A_THREAD = 100000 };

/* Enough to give the mean and deviation of a set of values, in units that cannot overflow. */
typedef struct {
    double count;
    double mean;
    double squares; /* about the mean */
} moments;

static void find_range(const double *values, size_t count, hg_statistics *out) {
    double low[LANES] = {INFINITY, INFINITY, INFINITY, INFINITY};
    double high[LANES] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    size_t whole = count - count % LANES;
    for (size_t i = 0; i < whole; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            low[lane] = low[lane] < values[i + lane] ? low[lane] : values[i + lane];
            high[lane] = high[lane] > values[i + lane] ? high[lane] : values[i + lane];
        }
    }
    out->min = fmin(fmin(low[0], low[1]), fmin(low[2], low[3]));
    out->max = fmax(fmax(high[0], high[1]), fmax(high[2], high[3]));
    for (size_t i = whole; i < count; i++) {
        out->min = fmin(out->min, values[i]);
        out->max = fmax(out->max, values[i]);
    }
}

/* The sums of value * unit - centre, and of its square. */
static void sum_about(const double *values, size_t count, double unit, double centre, double *sum,
                      double *squares) {
    double sums[LANES] = {0};
    double square_sums[LANES] = {0};
    size_t whole = count - count % LANES;
    for (size_t i = 0; i < whole; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            double offset = values[i + lane] * unit - centre;
            sums[lane] += offset;
            square_sums[lane] += offset * offset;
        }
    }
    *sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    *squares = (square_sums[0] + square_sums[1]) + (square_sums[2] + square_sums[3]);
    for (size_t i = whole; i < count; i++) {
        double offset = values[i] * unit - centre;
        *sum += offset;
        *squares += offset * offset;
    }
}

/* The corrected two-pass method of Chan, Golub and LeVeque (1983). */
static moments find_moments(const double *values, size_t count, double unit) {
    if (count == 0) {
        return (moments){0};
    }
    double n = (double)count;
    double sum;
    double squares;
    sum_about(values, count, unit, values[0] * unit, &sum, &squares);
    double mean = values[0] * unit + sum / n;
    sum_about(values, count, unit, mean, &sum, &squares);
    return (moments){n, mean + sum / n, fmax(squares - sum * sum / n, 0)};
}

static void add_copies(moments *set, hg_statistics *range, double value, double unit,
                       size_t copies) {
    if (copies > 0) {
        double share = (double)copies / (set->count + (double)copies);
        double gap = value * unit - set->mean;
        set->squares += gap * gap * set->count * share;
        set->mean += gap * share;
        set->count += (double)copies;
        range->min = fmin(range->min, value);
        range->max = fmax(range->max, value);
    }
}

static size_t remove_gaps(double *values, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        values[kept] = values[i];
        kept += !isnan(values[i]);
    }
    return kept;
}

static hg_statistics describe(double *values, size_t count, size_t zeros, bool spread) {
    size_t present = hg_all_finite(values, count) ? count : remove_gaps(values, count);
    hg_statistics out = {0};
    if (!spread) {
        out.median = hg_median(values, present, zeros);
        return out;
    }
    find_range(values, present, &out);
    double unit = present > 0 && fmax(-out.min, out.max) > 0x1p400 ? 0x1p-600 : 1;
    moments set = find_moments(values, present, unit);
    out.median = hg_median(values, present, zeros);
    add_copies(&set, &out, 0, unit, zeros);
    add_copies(&set, &out, out.median, unit, count - present);

    /* scikit-learn's test for a constant: a variance that rounding alone could have made. */
    double variance = set.squares / set.count;
    double noise = set.count * set.mean * DBL_EPSILON;
    bool constant = variance <= set.count * DBL_EPSILON * variance + noise * noise;
    out.mean = set.mean / unit;
    out.deviation = constant ? 0 : sqrt(variance) / unit;
    return out;
}

typedef struct {
    const hg_schema *schema;
    const hg_matrix *frame;
    hg_rows rows;
    bool spread;
    hg_statistics *found;

    size_t strip_columns;
    size_t stride;
    hg_arena *scratch;
    double *strips[HG_MAX_THREADS];
} job_of_columns;

static void describe_strip(const hg_ctx *ctx, void *arg, size_t index, int worker) {
    job_of_columns *job = arg;
    if (!job->strips[worker]) {
        job->strips[worker] =
            HG_NEW_RAW(ctx, job->scratch, double, job->strip_columns * job->stride);
    }
    double *strip = job->strips[worker];
    if (!strip) {
        return;
    }
    size_t cols = job->frame->cols;
    size_t first = index * job->strip_columns;
    size_t width = hg_min(job->strip_columns, cols - first);
    size_t stride = job->stride;
    const double *values = job->frame->values + first;
    for (size_t i = 0; i < job->rows.count; i++) {
        enum { ROWS_AHEAD = 16 };
        size_t ahead = hg_rows_at(job->rows, hg_min(i + ROWS_AHEAD, job->rows.count - 1));
        __builtin_prefetch(values + ahead * cols + width - 1);
        __builtin_prefetch(values + ahead * cols);
        const double *row = values + hg_rows_at(job->rows, i) * cols;
        for (size_t k = 0; k < width; k++) {
            strip[k * stride + i] = row[k];
        }
    }
    for (size_t k = 0; k < width; k++) {
        if (!hg_is_category(job->schema, first + k)) {
            job->found[first + k] = describe(strip + k * stride, job->rows.count, 0, job->spread);
        }
    }
}

static size_t describe_dense(const hg_ctx *ctx, hg_arena *arena, job_of_columns *job) {
    size_t cols = job->frame->cols;
    /* An odd number of cache lines, so that the strip's columns do not fight over cache sets. */
    job->stride = (hg_ceil_div(job->rows.count, 8) | 1) * 8;
    int workers = job->rows.count * cols < VALUES_WORTH_A_THREAD ? 1 : hg_threads(ctx);
    size_t most = hg_min(STRIP_COLUMNS, hg_max(STRIP_BYTES / (job->stride * sizeof(double)), 1));
    size_t strips = hg_ceil_div(hg_ceil_div(cols, most), (size_t)workers) * (size_t)workers;
    job->strip_columns = hg_ceil_div(cols, strips);
    job->found = HG_NEW(ctx, arena, hg_statistics, cols);
    if (!job->found || !hg_parallel_for_at_most(ctx, workers, hg_ceil_div(cols, job->strip_columns),
                                                describe_strip, job)) {
        return 0;
    }
    size_t count = 0;
    for (size_t feature = 0; feature < cols; feature++) {
        job->found[count] = job->found[feature];
        job->found[count].feature = feature;
        count += !hg_is_category(job->schema, feature);
    }
    return count;
}

typedef struct {
    uint32_t *columns;
    double *values;
} entries;

enum { DIGIT_BITS = 13, DIGITS = 1 << DIGIT_BITS };
_Static_assert(HG_MAX_SPARSE_COLUMNS <= DIGITS * DIGITS, "two passes sort any column");

static void sort_by_digit(entries from, size_t count, int shift, size_t starts[DIGITS + 1],
                          entries to) {
    memset(starts, 0, (DIGITS + 1) * sizeof *starts);
    for (size_t at = 0; at < count; at++) {
        starts[(from.columns[at] >> shift) % DIGITS + 1]++;
    }
    for (size_t digit = 0; digit < DIGITS; digit++) {
        starts[digit + 1] += starts[digit];
    }
    for (size_t at = 0; at < count; at++) {
        size_t place = starts[(from.columns[at] >> shift) % DIGITS]++;
        to.columns[place] = from.columns[at];
        to.values[place] = from.values[at];
    }
}

/* A radix sort, so that the cost follows the values however many columns there are. */
static bool sort_by_column(const hg_ctx *ctx, entries all, size_t count) {
    HG_SCRATCH(scratch);
    entries spare = {HG_NEW_RAW(ctx, &scratch, uint32_t, count),
                     HG_NEW_RAW(ctx, &scratch, double, count)};
    size_t *starts = HG_NEW_RAW(ctx, &scratch, size_t, DIGITS + 1);
    if (!spare.columns || !spare.values || !starts) {
        return false;
    }
    sort_by_digit(all, count, 0, starts, spare);
    sort_by_digit(spare, count, DIGIT_BITS, starts, all);
    return true;
}

static size_t describe_sparse(const hg_ctx *ctx, hg_arena *arena, job_of_columns *job) {
    hg_matrix copy;
    if (!hg_matrix_gather(ctx, job->scratch, job->frame, job->rows.picks, job->rows.count, &copy)) {
        return 0;
    }
    size_t stored = hg_matrix_stored(&copy);
    entries all = {(uint32_t *)copy.columns, (double *)copy.values};
    if (!sort_by_column(ctx, all, stored)) {
        return 0;
    }
    size_t count = stored > 0;
    for (size_t at = 1; at < stored; at++) {
        count += all.columns[at] != all.columns[at - 1];
    }
    job->found = HG_NEW_RAW(ctx, arena, hg_statistics, count);
    for (size_t i = 0, start = 0, end = 0; job->found && i < count; i++, start = end) {
        while (end < stored && all.columns[end] == all.columns[start]) {
            end++;
        }
        size_t held = end - start;
        job->found[i] = describe(all.values + start, held, job->rows.count - held, job->spread);
        job->found[i].feature = all.columns[start];
    }
    return count;
}

hg_statistics *hg_frame_statistics(const hg_ctx *ctx, hg_arena *arena, const hg_schema *schema,
                                   const hg_matrix *frame, hg_rows rows, bool spread,
                                   size_t *count) {
    HG_SCRATCH(scratch);
    job_of_columns job = {schema, frame, rows, spread, .scratch = &scratch};
    *count = (hg_is_sparse(frame) ? describe_sparse : describe_dense)(ctx, arena, &job);
    return hg_ok(ctx) ? job.found : NULL;
}
