#include "tests/unit/svm_problems.h"

#include "core/base/random.h"
#include "tests/unit/harness.h"

#include <math.h>

hg_problem problem_of(hg_matrix x, const int32_t *y, int32_t n_classes) {
    double *weights = HG_NEW(ctx, arena, double, x.rows);
    for (size_t i = 0; i < x.rows; i++) {
        weights[i] = 1;
    }
    return (hg_problem){.x = x,
                        .y = y,
                        .n_classes = n_classes,
                        .weights = weights,
                        .sample_weights = weights,
                        .rows = hg_every_row(ctx, arena, x.rows),
                        .rows_sent = x.rows};
}

hg_problem random_problem(uint64_t seed, size_t rows, size_t cols, int32_t n_classes) {
    hg_random random = hg_random_seeded(seed, 0);
    double *values = HG_NEW(ctx, arena, double, (rows * cols));
    int32_t *y = HG_NEW(ctx, arena, int32_t, rows);
    for (size_t i = 0; i < rows; i++) {
        y[i] = (int32_t)(i % (size_t)n_classes);
        hg_random of_class = hg_random_seeded(seed, 1 + (uint64_t)y[i]);
        for (size_t j = 0; j < cols; j++) {
            double noise =
                hg_random_unit(&random) + hg_random_unit(&random) + hg_random_unit(&random);
            values[i * cols + j] = 2 * hg_random_unit(&of_class) - 1 + 1.5 * (noise - 1.5);
        }
    }
    return problem_of((hg_matrix){.rows = rows, .cols = cols, .values = values}, y, n_classes);
}

hg_matrix thinned(hg_matrix x, double share) {
    hg_random random = {11};
    double *values = HG_NEW(ctx, arena, double, (x.rows * x.cols));
    for (size_t at = 0; at < x.rows * x.cols; at++) {
        values[at] = hg_random_unit(&random) < share ? x.values[at] : 0;
    }
    x.values = values;
    return x;
}

double plain_dot(const hg_matrix *x, size_t i, size_t j) {
    double sum = 0;
    for (size_t k = 0; k < x->cols; k++) {
        sum += x->values[i * x->cols + k] * x->values[j * x->cols + k];
    }
    return sum;
}

double plain_distance(const hg_matrix *x, size_t i, size_t j) {
    double sum = 0;
    for (size_t k = 0; k < x->cols; k++) {
        double difference = x->values[i * x->cols + k] - x->values[j * x->cols + k];
        sum += difference * difference;
    }
    return sum;
}

double plain_kernel(const hg_kernel *kernel, const hg_matrix *x, size_t i, size_t j) {
    switch (kernel->kind) {
    case HG_RBF:
        return exp(-kernel->gamma * plain_distance(x, i, j));
    case HG_LINEAR:
        return plain_dot(x, i, j);
    case HG_POLY:
        return pow(kernel->gamma * plain_dot(x, i, j) + kernel->coef0, kernel->degree);
    case HG_SIGMOID:
        return tanh(kernel->gamma * plain_dot(x, i, j) + kernel->coef0);
    default:
        return x->values[i * x->cols + j];
    }
}
