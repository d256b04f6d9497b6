/* The solver's state: values, and slopes that are kept true to them. descent.c does the solving. */
#include "core/svm/smo.h"

#include "core/svm/descent.h"

#include <math.h>
#include <string.h>

static size_t block_values(size_t count) {
    size_t side = hg_padded(hg_min(count, hg_working_set_capacity(count)));
    return side * side;
}

size_t hg_smo_memory_bytes(size_t count) {
    return block_values(count) * (sizeof(double) + sizeof(float));
}

bool hg_smo_memory_open(const hg_ctx *ctx, hg_arena *arena, size_t count, size_t cache_bytes,
                        hg_smo_memory *out) {
    *out = (hg_smo_memory){.block = HG_NEW_RAW(ctx, arena, double, block_values(count)),
                           .curvatures = HG_NEW_RAW(ctx, arena, float, block_values(count))};
    double whole_matrix = (double)count * (double)hg_padded(count) * sizeof(double);
    size_t size = (size_t)fmin((double)cache_bytes, whole_matrix);
    hg_task task;
    hg_ctx optional = hg_attempt(ctx, &task);
    out->cache.bytes = HG_NEW_RAW(&optional, arena, char, size);
    out->cache.size = out->cache.bytes ? size : 0;
    return hg_ok(ctx);
}

static void free_arena(void *arena) {
    hg_arena_free(arena);
}

bool hg_smo_open(const hg_ctx *ctx, hg_arena *arena, const hg_space *space, const uint32_t *rows,
                 const double *target, size_t count, const hg_smo_memory *memory, hg_smo *out) {
    *out = (hg_smo){.count = count,
                    .target = target,
                    .memory = memory,
                    .matrix_arena = HG_NEW(ctx, arena, hg_arena, 1)};
    if (!out->matrix_arena || !hg_arena_defer(ctx, arena, free_arena, out->matrix_arena) ||
        !hg_variables_open(ctx, arena, count, &out->variables)) {
        return false;
    }
    memcpy(out->variables.slope, target, count * sizeof *target);
    return hg_kernel_matrix_open(ctx, out->matrix_arena, space, space->fastest, rows, count,
                                 memory->cache, &out->matrix);
}

bool hg_smo_move_to(const hg_ctx *ctx, hg_smo *smo, const double *values) {
    hg_assign(ctx, &smo->matrix, &smo->variables, NULL, values, smo->count, &smo->drift);
    return hg_ok(ctx);
}

void hg_smo_scale(hg_smo *smo, double factor) {
    hg_variables *variables = &smo->variables;
    for (size_t i = 0; i < smo->count; i++) {
        variables->value[i] *= factor;
        variables->slope[i] = smo->target[i] - factor * (smo->target[i] - variables->slope[i]);
    }
    smo->drift *= factor * factor;
}

static bool use_precision(const hg_ctx *ctx, hg_smo *smo, hg_precision precision) {
    hg_kernel_matrix *matrix = &smo->matrix;
    if (matrix->precision == precision) {
        return true;
    }
    hg_arena_free(smo->matrix_arena);
    return hg_kernel_matrix_open(ctx, smo->matrix_arena, matrix->space, precision,
                                 matrix->panels.rows, smo->count, smo->memory->cache, matrix);
}

static void copy_variables(const hg_variables *to, const hg_variables *from) {
    size_t bytes = from->count * sizeof(double);
    memcpy(to->value, from->value, bytes);
    memcpy(to->slope, from->slope, bytes);
    memcpy(to->lower, from->lower, bytes);
    memcpy(to->upper, from->upper, bytes);
}

bool hg_smo_save(const hg_ctx *ctx, hg_arena *arena, const hg_smo *smo, hg_smo_snapshot *out) {
    *out = (hg_smo_snapshot){.drift = smo->drift, .precision = smo->matrix.precision};
    if (!hg_variables_open(ctx, arena, smo->count, &out->variables)) {
        return false;
    }
    copy_variables(&out->variables, &smo->variables);
    for (size_t i = 0; i < smo->count; i++) {
        out->n_support += smo->variables.value[i] != 0;
    }
    return true;
}

bool hg_smo_restore(const hg_ctx *ctx, hg_smo *smo, const hg_smo_snapshot *snapshot) {
    copy_variables(&smo->variables, &snapshot->variables);
    smo->drift = snapshot->drift;
    if (!hg_ok(ctx) || !use_precision(ctx, smo, snapshot->precision)) {
        return false;
    }
    /* Each return to a solution moves the same support vectors again. */
    return !hg_kernel_matrix_could_hold(&smo->matrix, snapshot->n_support) ||
           hg_kernel_matrix_use_cache(ctx, smo->matrix_arena, &smo->matrix, smo->memory->cache);
}

/* Works the slopes out afresh, in double precision. */
static bool refine(const hg_ctx *ctx, hg_smo *smo) {
    HG_SCRATCH(scratch);
    double *values = hg_memdup(ctx, &scratch, smo->variables.value, smo->count, sizeof *values);
    if (!values || !use_precision(ctx, smo, HG_DOUBLE)) {
        return false;
    }
    memset(smo->variables.value, 0, smo->count * sizeof(double));
    memcpy(smo->variables.slope, smo->target, smo->count * sizeof(double));
    smo->drift = 0;
    return hg_smo_move_to(ctx, smo, values);
}

/* The slope that free variables share, or else the middle of the range that the rest allow. */
static double intercept(const hg_smo *smo) {
    const hg_variables *variables = &smo->variables;
    double top = -INFINITY;
    double bottom = INFINITY;
    double sum = 0;
    size_t n_free = 0;
    for (size_t i = 0; i < smo->count; i++) {
        double slope = variables->slope[i];
        if (hg_is_free(variables, i)) {
            sum += slope;
            n_free++;
        } else if (variables->value[i] < variables->upper[i]) {
            top = slope > top ? slope : top;
        } else if (variables->value[i] > variables->lower[i]) {
            bottom = slope < bottom ? slope : bottom;
        }
    }
    if (n_free > 0) {
        return sum / (double)n_free;
    }
    if (isinf(top) || isinf(bottom)) {
        return isfinite(top) ? top : isfinite(bottom) ? bottom : 0;
    }
    return (top + bottom) / 2;
}

bool hg_smo_solve(const hg_ctx *ctx, hg_smo *smo, hg_smo_limits limits, hg_smo_result *out) {
    hg_descent descent = {.smo = smo, .limits = limits};
    hg_outcome outcome = hg_descend(ctx, &descent);
    if (outcome == HG_TOO_COARSE && refine(ctx, smo)) {
        outcome = hg_descend(ctx, &descent);
    }
    hg_advance(ctx, 1 - descent.progress);
    *out = (hg_smo_result){outcome == HG_SOLVED, intercept(smo), descent.steps};
    return hg_ok(ctx) && hg_kernel_check(ctx, smo->variables.slope, smo->count) &&
           hg_kernel_check(ctx, &out->intercept, 1);
}
