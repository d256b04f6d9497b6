#include "core/linear/design/span.h"

#include "core/base/parallel.h"
#include "core/linear/cholesky.h"
#include "core/linear/products.h"

#include <float.h>

enum {
    MOST_ROWS = 1024,    /* beyond which X X' costs more than the passes of a fit do */
    LEAST_NARROWING = 4, /* columns for each row */
    BAND = 24,           /* rows, and columns, that stay in the cache while other rows go by */
    BAND_COLUMNS = 1024,
};

static const double HARMLESS_SCORE_ERROR = 1e-5;

typedef struct {
    const hg_matrix *x;
    double *gram; /* zeroed; only its lower triangle is filled */
} multiplication;

/* The last band is the longest, so it goes first. */
static void fill_band(const hg_ctx *ctx, void *arg, size_t index, int worker) {
    (void)worker;
    const multiplication *job = arg;
    const hg_matrix *x = job->x;
    const hg_products *products = hg_products_best();
    size_t end = x->rows - index * BAND;
    size_t count = hg_min(BAND, end);
    size_t top = end - count;
    HG_SCRATCH(scratch);
    double *dots = HG_NEW_RAW(ctx, &scratch, double, count *end);
    for (size_t first = 0; first < x->cols && hg_ok(ctx); first += BAND_COLUMNS) {
        const double *rows[BAND];
        for (size_t i = 0; i < count; i++) {
            rows[i] = x->values + (top + i) * x->cols + first;
        }
        products->dots((hg_dense_rows){rows, count, hg_min(BAND_COLUMNS, x->cols - first)},
                       (hg_vectors){(double *)x->values + first, end, x->cols},
                       (hg_per_row){dots, end, 1});
        for (size_t i = 0; i < count; i++) {
            products->add_scaled(job->gram + (top + i) * x->rows, 1, dots + i * end, top + i + 1);
        }
    }
}

const hg_span *hg_span_find(const hg_ctx *ctx, hg_arena *arena, const hg_matrix *x, double cost) {
    size_t size = x->rows;
    if (hg_is_sparse(x) || size > MOST_ROWS || x->cols < LEAST_NARROWING * size) {
        return NULL;
    }
    multiplication job = {x, HG_NEW(ctx, arena, double, size *size)};
    if (!hg_parallel_for(ctx, hg_ceil_div(size, BAND), fill_band, &job)) {
        return NULL;
    }
    /* Centred or repeated rows make X X' singular, so its diagonal is raised by the size of
     * rounding errors. That moves a row's score by about as much, times the row's cost. */
    double trace = 0;
    for (size_t i = 0; i < size; i++) {
        trace += job.gram[i * size + i];
    }
    double shift = 4 * DBL_EPSILON * trace;
    for (size_t i = 0; i < size; i++) {
        job.gram[i * size + i] += shift;
    }
    if (!(shift * cost <= HARMLESS_SCORE_ERROR) || !hg_cholesky(ctx, job.gram, size)) {
        return NULL;
    }
    hg_span span = {*x, {.rows = size, .cols = size, .values = job.gram}};
    return hg_memdup(ctx, arena, &span, 1, sizeof span);
}

void hg_span_widen(const hg_span *span, double *weights, double *out) {
    const hg_matrix *x = &span->wide;
    hg_cholesky_solve_upper(span->narrow.values, x->rows, weights);
    for (size_t i = 0; i < x->rows; i++) {
        hg_products_best()->add_scaled(out, weights[i], x->values + i * x->cols, x->cols);
    }
}
