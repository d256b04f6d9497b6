#include "core/svm/kernel.h"

#include <float.h>
#include <math.h>

/* Single-precision points are scaled so that the RBF kernel is exp(-|x - y|^2 / 2). */
static double rbf_gamma(const hg_kernel *kernel, const hg_points *points) {
    return points->precision == HG_SINGLE ? 0.5 : kernel->gamma;
}

bool hg_kernel_single_points(const hg_ctx *ctx, hg_arena *arena, const hg_kernel *kernel,
                             const hg_matrix *x, const double *centre, hg_points *out) {
    return hg_points_convert(ctx, arena, x, HG_SINGLE, centre, sqrt(2 * kernel->gamma), out);
}

/* |x - y|^2 = |x|^2 + |y|^2 - 2 x.y is the quicker form, but loses digits when x and y lie far from
 * the origin. Only rows near each other have a kernel value to speak of, so x alone can decide. */
static bool may_expand(const hg_kernel *kernel, const hg_points *points, size_t row) {
    double reach = points->precision == HG_SINGLE ? 4 : 1e5;
    return points->norms && rbf_gamma(kernel, points) * points->norms[row] <= reach;
}

typedef struct {
    size_t count;
    uint32_t rows[HG_ROW_GROUP];
    void *out[HG_ROW_GROUP];
} row_group;

static void rbf_group(const hg_kernel *kernel, const hg_strip *strip, const hg_points *points,
                      const uint32_t *rows, size_t count, void *const *out) {
    row_group near;
    row_group far;
    near.count = far.count = 0;
    double half_norms[HG_ROW_GROUP];
    for (size_t i = 0; i < count; i++) {
        row_group *group = &far;
        if (strip->panels->half_norms && may_expand(kernel, points, rows[i])) {
            group = &near;
            half_norms[near.count] = points->norms[rows[i]] / 2;
        }
        group->rows[group->count] = rows[i];
        group->out[group->count++] = out[i];
    }
    const hg_tile_routines *routines = &points->simd->in[points->precision];
    double gamma = rbf_gamma(kernel, points);
    if (near.count) {
        hg_strip_dots(strip, points, near.rows, near.count, near.out);
        routines->exp((hg_tile){near.out, near.count, strip->width}, 2 * gamma, half_norms,
                      strip->panels->half_norms + strip->first * hg_value_size(points->precision));
    }
    if (far.count) {
        hg_strip_distances(strip, points, far.rows, far.count, far.out);
        routines->exp((hg_tile){far.out, far.count, strip->width}, -gamma, NULL, NULL);
    }
}

void hg_kernel_strip(const hg_kernel *kernel, const hg_strip *strip, const hg_points *points,
                     const uint32_t *rows, size_t count, void *const *out) {
    for (size_t first = 0; first < count; first += HG_ROW_GROUP) {
        hg_tile tile = {out + first, hg_min(HG_ROW_GROUP, count - first), strip->width};
        if (kernel->kind == HG_RBF) {
            rbf_group(kernel, strip, points, rows + first, tile.count, tile.rows);
            continue;
        }
        hg_strip_dots(strip, points, rows + first, tile.count, tile.rows);
        if (kernel->kind == HG_POLY) {
            points->simd->power(tile, kernel->gamma, kernel->coef0, kernel->degree);
        } else if (kernel->kind == HG_SIGMOID) {
            points->simd->tanh(tile, kernel->gamma, kernel->coef0);
        }
    }
}

/* In units of the last place. exp() has its own error, and passes on that of its argument, which
 * grows with the root of the length of each sum and with the size of what was rounded. */
static double rbf_rounding(const hg_kernel *kernel, const hg_points *points, size_t row) {
    const hg_matrix *x = &points->matrix;
    double terms = (double)(hg_is_sparse(x) ? hg_matrix_row(x, row).count : x->cols) + 1;
    double sums = hg_is_sparse(x) ? 1 : ceil(terms / HG_SUM_LENGTH);
    double summing = sqrt(terms) / sums + sqrt(sums - 1);
    double reach = points->norms ? rbf_gamma(kernel, points) * points->norms[row] : 0;
    if (may_expand(kernel, points, row)) {
        return 1 + reach * (0.5 + summing / 4);
    }
    return 1 + summing / 8 + (points->precision == HG_SINGLE ? sqrt(reach) : 0);
}

double hg_kernel_rounding(const hg_kernel *kernel, const hg_points *points, size_t row) {
    double unit = (points->precision == HG_SINGLE ? FLT_EPSILON : DBL_EPSILON) / 2;
    if (kernel->kind == HG_RBF) {
        return unit * rbf_rounding(kernel, points, row);
    }
    hg_row x = hg_matrix_row(&points->matrix, row);
    double norm = hg_sum_of_squares(x.values, x.count, 0);
    double argument = kernel->gamma * norm + fabs(kernel->coef0);
    if (kernel->kind == HG_POLY) {
        return unit * pow(argument, kernel->degree) * (1 + kernel->degree);
    }
    /* tanh is flat wherever its argument is large, unless that has overflowed. */
    return unit * (kernel->kind == HG_SIGMOID && isfinite(argument) ? 2 : norm);
}

double hg_kernel_cycles(const hg_points *points) {
    const hg_matrix *x = &points->matrix;
    if (hg_is_sparse(x)) {
        return 5 + (double)hg_matrix_stored(x) / (double)hg_max(x->rows, 1) / 8;
    }
    return points->precision == HG_SINGLE ? 0.6 + (double)x->cols / 16 : 2 + (double)x->cols / 8;
}

bool hg_kernel_check(const hg_ctx *ctx, const double *values, size_t count) {
    return hg_all_finite(values, count) ||
           hg_fail(ctx, HG_E_NUMERIC_OVERFLOW,
                   "Kernel values are too large to compute with. Look for extreme values in the "
                   "data, scale it (scaler=standard), or lower gamma, degree or C.");
}
