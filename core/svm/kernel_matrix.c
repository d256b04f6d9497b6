#include "core/svm/kernel_matrix.h"

#include "core/base/parallel.h"

enum {
    SHORT_ROW = 4096,        /* rows this short stay in the processor's caches */
    COSTLY_CYCLES = 4,       /* a value this slow is quicker to fetch even from main memory */
    SHARED_CYCLES = 1 << 17, /* work that is worth waking other threads for */
    COLLAPSED_ROWS = 4,      /* a collapsed row costs about as much as this many others */
    NOMINAL_CACHE = 64 << 20,
    CACHED_SPAN = HG_MAX_STRIP, /* columns in a task that only reads the cache */
};

static const hg_points *points_of(const hg_kernel_matrix *matrix) {
    return &matrix->space->points[matrix->precision];
}

/* The rows of a linear kernel sum to one row, that of the sum of their points. Using that beats
 * the cache when there are few features for the rows. */
static bool collapses(const hg_kernel_matrix *matrix) {
    const hg_matrix *x = &points_of(matrix)->matrix;
    size_t count = matrix->panels.count;
    if (matrix->space->kernel.kind != HG_LINEAR) {
        return false;
    }
    if (hg_is_sparse(x)) {
        return count > SHORT_ROW && x->cols < 8 * hg_matrix_stored(x);
    }
    return x->cols < count / (count <= SHORT_ROW ? 32 : 8);
}

static double value_cycles(const hg_kernel_matrix *matrix) {
    return matrix->space->kernel.kind == HG_PRECOMPUTED ? COSTLY_CYCLES
                                                        : hg_kernel_cycles(points_of(matrix));
}

double hg_kernel_matrix_cycles(const hg_kernel_matrix *matrix, size_t count) {
    return value_cycles(matrix) * (double)matrix->panels.count *
           (double)(collapses(matrix) ? COLLAPSED_ROWS : count);
}

static int workers_for(double cycles) {
    return cycles < SHARED_CYCLES ? 1 : HG_MAX_THREADS;
}

/* A precomputed kernel needs only the strips, with nothing packed in them. */
static bool pack(const hg_ctx *ctx, hg_arena *arena, const hg_kernel_matrix *matrix,
                 const uint32_t *rows, size_t count, hg_panels *out) {
    if (matrix->space->kernel.kind != HG_PRECOMPUTED) {
        return hg_panels_pack(ctx, arena, points_of(matrix), rows, count, out);
    }
    *out = (hg_panels){.points = points_of(matrix),
                       .rows = rows,
                       .count = count,
                       .strip_width = HG_MAX_STRIP,
                       .n_strips = hg_ceil_div(count, HG_MAX_STRIP)};
    return true;
}

static void compute(const hg_space *space, const hg_strip *strip, const uint32_t *rows,
                    size_t count, void *const *out) {
    const hg_points *points = strip->panels->points;
    if (space->kernel.kind != HG_PRECOMPUTED) {
        hg_kernel_strip(&space->kernel, strip, points, rows, count, out);
        return;
    }
    const uint32_t *others = strip->panels->rows + strip->first;
    for (size_t i = 0; i < count; i++) {
        const double *given = hg_matrix_row(&points->matrix, rows[i]).values;
        for (size_t j = 0; j < strip->width; j++) {
            ((double *)out[i])[j] = j < strip->count ? given[space->columns[others[j]]] : 0;
        }
    }
}

static size_t row_bytes(const hg_kernel_matrix *matrix) {
    return hg_padded(matrix->panels.count) * hg_value_size(matrix->precision);
}

bool hg_kernel_matrix_could_hold(const hg_kernel_matrix *matrix, size_t rows) {
    return rows * row_bytes(matrix) <= NOMINAL_CACHE;
}

bool hg_kernel_matrix_use_cache(const hg_ctx *ctx, hg_arena *arena, hg_kernel_matrix *matrix,
                                hg_cache_memory memory) {
    if (matrix->caches || collapses(matrix)) {
        return true;
    }
    matrix->caches = true;
    return hg_row_cache_open(ctx, arena, memory, matrix->panels.count, row_bytes(matrix),
                             &matrix->cache);
}

bool hg_kernel_matrix_open(const hg_ctx *ctx, hg_arena *arena, const hg_space *space,
                           hg_precision precision, const uint32_t *rows, size_t count,
                           hg_cache_memory memory, hg_kernel_matrix *out) {
    *out = (hg_kernel_matrix){.space = space, .precision = precision};
    if (!pack(ctx, arena, out, rows, count, &out->panels)) {
        return false;
    }
    return (count > SHORT_ROW && value_cycles(out) < COSTLY_CYCLES) ||
           hg_kernel_matrix_use_cache(ctx, arena, out, memory);
}

/* Rows of the space, and where the values of each against all the panels lie or are to go. */
typedef struct {
    const hg_space *space;
    const hg_panels *panels;
    const uint32_t *rows;
    char **places; /* an entry, or the whole array, is NULL for rows that have no place */
    size_t count;
    const double *weights;
    double *sums;
} row_job;

static void fill_strip(const hg_ctx *ctx, void *arg, size_t index, int worker) {
    (void)worker;
    const row_job *job = arg;
    hg_strip strip = hg_panels_strip(job->panels, index);
    size_t offset = strip.first * hg_value_size(job->panels->points->precision);
    for (size_t first = 0; first < job->count && hg_ok(ctx); first += HG_ROW_GROUP) {
        size_t count = hg_min(HG_ROW_GROUP, job->count - first);
        void *out[HG_ROW_GROUP];
        for (size_t i = 0; i < count; i++) {
            out[i] = job->places[first + i] + offset;
        }
        compute(job->space, &strip, job->rows + first, count, out);
    }
}

static bool fill(const hg_ctx *ctx, const hg_kernel_matrix *matrix, row_job *job) {
    double cycles = value_cycles(matrix) * (double)(job->count * job->panels->count);
    return job->count == 0 || hg_parallel_for_at_most(ctx, workers_for(cycles),
                                                      job->panels->n_strips, fill_strip, job);
}

/* Rows without a place are computed here, in the same groups, so the sums come out the same. */
static void subtract_columns(const hg_ctx *ctx, const row_job *job, const hg_strip *strip) {
    hg_strip_buffer spare;
    hg_strip_buffer_init(&spare, strip);
    const hg_points *points = job->panels->points;
    size_t offset = strip->first * hg_value_size(points->precision);
    for (size_t first = 0; first < job->count && hg_ok(ctx); first += HG_ROW_GROUP) {
        void *values[HG_ROW_GROUP];
        double weights[HG_ROW_GROUP];
        uint32_t missing[HG_ROW_GROUP];
        size_t n_missing = 0;
        hg_tile tile = {values, hg_min(HG_ROW_GROUP, job->count - first), strip->width};
        for (size_t i = 0; i < tile.count; i++) {
            weights[i] = -job->weights[first + i];
            if (job->places && job->places[first + i]) {
                values[i] = job->places[first + i] + offset;
            } else {
                values[i] = spare.rows[n_missing];
                missing[n_missing++] = job->rows[first + i];
            }
        }
        if (n_missing) {
            compute(job->space, strip, missing, n_missing, spare.rows);
        }
        points->simd->in[points->precision].combine(tile, weights, job->sums + strip->first);
    }
}

static void subtract_strip(const hg_ctx *ctx, void *arg, size_t index, int worker) {
    (void)worker;
    const row_job *job = arg;
    hg_strip strip = hg_panels_strip(job->panels, index);
    subtract_columns(ctx, job, &strip);
}

/* When every row is cached, they are read faster in long runs than in strips. */
static void subtract_span(const hg_ctx *ctx, void *arg, size_t index, int worker) {
    (void)worker;
    const row_job *job = arg;
    size_t count = hg_min(CACHED_SPAN, job->panels->count - index * CACHED_SPAN);
    subtract_columns(ctx, job,
                     &(hg_strip){job->panels, index * CACHED_SPAN, count, hg_padded(count)});
}

/* Here `weights` is one dense point. */
static void subtract_point(const hg_ctx *ctx, void *arg, size_t index, int worker) {
    (void)ctx, (void)worker;
    const row_job *job = arg;
    hg_strip strip = hg_panels_strip(job->panels, index);
    double dots[HG_MAX_STRIP];
    hg_strip_dots_with(&strip, job->weights, dots);
    for (size_t j = 0; j < strip.count; j++) {
        job->sums[strip.first + j] -= dots[j];
    }
}

bool hg_kernel_matrix_subtract_others(const hg_ctx *ctx, const hg_kernel_matrix *matrix,
                                      const uint32_t *rows, const double *weights, size_t count,
                                      double *sums) {
    row_job job = {matrix->space, &matrix->panels, rows, NULL, count, weights, sums};
    int workers = workers_for(hg_kernel_matrix_cycles(matrix, count));
    if (!collapses(matrix)) {
        return hg_parallel_for_at_most(ctx, workers, job.panels->n_strips, subtract_strip, &job);
    }
    HG_SCRATCH(scratch);
    size_t cols = points_of(matrix)->matrix.cols;
    double *point = HG_NEW(ctx, &scratch, double, cols);
    for (size_t i = 0; point && i < count; i++) {
        hg_row x = hg_matrix_row(&points_of(matrix)->matrix, rows[i]);
        for (size_t at = 0; at < x.count; at++) {
            point[hg_row_column(&x, at)] += weights[i] * x.values[at];
        }
    }
    job.weights = point;
    return hg_parallel_for_at_most(ctx, workers, job.panels->n_strips, subtract_point, &job);
}

/* Brings into the cache as many of the members' rows as it will take. */
static bool fetch(const hg_ctx *ctx, hg_kernel_matrix *matrix, const uint32_t *members,
                  size_t count) {
    hg_row_cache *cache = &matrix->cache;
    hg_row_cache_next_round(cache);
    /* Those already held are touched first, so that none is evicted for the others. */
    for (size_t i = 0; i < count; i++) {
        hg_row_cache_find(cache, members[i]);
    }
    uint32_t rows[HG_MAX_BLOCK];
    char *places[HG_MAX_BLOCK];
    row_job job = {matrix->space, &matrix->panels, rows, places, 0, NULL, NULL};
    for (size_t i = 0; i < count; i++) {
        if (!hg_row_cache_find(cache, members[i])) {
            rows[job.count] = matrix->panels.rows[members[i]];
            places[job.count] = hg_row_cache_admit(cache, members[i]);
            job.count += places[job.count] != NULL;
        }
    }
    return fill(ctx, matrix, &job);
}

bool hg_kernel_matrix_subtract(const hg_ctx *ctx, hg_kernel_matrix *matrix, const uint32_t *members,
                               const double *weights, size_t count, double *sums) {
    if (!fetch(ctx, matrix, members, count)) {
        return false;
    }
    uint32_t rows[HG_MAX_BLOCK];
    char *places[HG_MAX_BLOCK];
    size_t homeless = 0;
    for (size_t i = 0; i < count; i++) {
        rows[i] = matrix->panels.rows[members[i]];
        places[i] = hg_row_cache_find(&matrix->cache, members[i]);
        homeless += !places[i];
    }
    if (homeless == count) {
        return hg_kernel_matrix_subtract_others(ctx, matrix, rows, weights, count, sums);
    }
    row_job job = {matrix->space, &matrix->panels, rows, places, count, weights, sums};
    int workers = workers_for((double)(count * job.panels->count) / 4 +
                              hg_kernel_matrix_cycles(matrix, homeless));
    size_t tasks = homeless ? job.panels->n_strips : hg_ceil_div(job.panels->count, CACHED_SPAN);
    return hg_parallel_for_at_most(ctx, workers, tasks, homeless ? subtract_strip : subtract_span,
                                   &job);
}

bool hg_kernel_matrix_block(const hg_ctx *ctx, hg_kernel_matrix *matrix, const uint32_t *members,
                            size_t count, void *memory, hg_kernel_block *out) {
    /* Rows of the block would be most of whole rows, which are wanted afterwards in any case. */
    if (2 * count > matrix->panels.count && !fetch(ctx, matrix, members, count)) {
        return false;
    }
    uint32_t columns[HG_MAX_BLOCK];
    uint32_t missing[HG_MAX_BLOCK];
    char *places[HG_MAX_BLOCK];
    hg_panels panels;
    row_job job = {matrix->space, &panels, missing, places, 0, NULL, NULL};
    size_t stride = hg_padded(count) * hg_value_size(matrix->precision);
    out->precision = matrix->precision;
    out->members = members;
    out->count = count;
    for (size_t i = 0; i < count; i++) {
        columns[i] = matrix->panels.rows[members[i]];
        out->rows[i].values = hg_row_cache_find(&matrix->cache, members[i]);
        out->rows[i].whole = out->rows[i].values != NULL;
        if (!out->rows[i].whole) {
            missing[job.count] = columns[i];
            out->rows[i].values = places[job.count] = (char *)memory + job.count * stride;
            job.count++;
        }
    }
    HG_SCRATCH(scratch);
    return job.count == 0 ||
           (pack(ctx, &scratch, matrix, columns, count, &panels) && fill(ctx, matrix, &job));
}
