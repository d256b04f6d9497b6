#include "core/svm/multiclass.h"

#include "core/base/parallel.h"
#include "core/select/buckets.h"
#include "core/svm/precomputed.h"
#include "core/svm/twins.h"

#include <math.h>
#include <string.h>

enum { MEBIBYTE = 1 << 20, FEWEST_STEPS = 10000000, STEPS_PER_ROW = 100 };

typedef struct {
    hg_training training;
    hg_layout layout;
    size_t n_machines;
    hg_buckets classes;      /* a further one holds the rows that a later twin stands for */
    size_t largest;          /* the most rows in one machine */
    size_t cache_bytes;      /* for each worker */
    hg_smo_memory *memories; /* each opened when its worker first needs it */
    hg_arena *scratch;
    hg_machine *machines;
} tournament;

hg_layout hg_svc_layout(const hg_params *params) {
    return hg_param_is(params, "multiclass", "ovr") ? HG_CLASS_MARGINS : HG_PAIR_MARGINS;
}

static size_t class_size(const tournament *all, int32_t class) {
    return hg_bucket_size(&all->classes, class);
}

static bool draw_contest(const hg_ctx *ctx, hg_arena *arena, const tournament *all, size_t index,
                         hg_contest *out) {
    const hg_problem *problem = all->training.problem;
    *out = (hg_contest){all->classes.rows, all->classes.starts[problem->n_classes], 1, 0};
    if (problem->n_classes == 2) {
        return true;
    }
    if (all->layout == HG_CLASS_MARGINS) {
        out->positive = (int32_t)index;
        out->negative = -1;
        return true;
    }
    int32_t first = 0;
    for (; index >= (size_t)(problem->n_classes - first - 1); first++) {
        index -= (size_t)(problem->n_classes - first - 1);
    }
    int32_t second = first + 1 + (int32_t)index;
    size_t split = class_size(all, first);
    size_t count = split + class_size(all, second);
    uint32_t *rows = HG_NEW_RAW(ctx, arena, uint32_t, count);
    if (!rows) {
        return false;
    }
    memcpy(rows, hg_bucket(&all->classes, first), split * sizeof *rows);
    memcpy(rows + split, hg_bucket(&all->classes, second), (count - split) * sizeof *rows);
    *out = (hg_contest){rows, count, first, second};
    return true;
}

static void train_one(const hg_ctx *ctx, void *arg, size_t index, int worker) {
    tournament *all = arg;
    hg_smo_memory *memory = &all->memories[worker];
    HG_SCRATCH(scratch);
    hg_contest contest;
    if ((memory->block ||
         hg_smo_memory_open(ctx, all->scratch, all->largest, all->cache_bytes, memory)) &&
        draw_contest(ctx, &scratch, all, index, &contest)) {
        hg_machine_train(ctx, &all->training, &contest, memory, all->machines + index,
                         all->n_machines);
    }
}

static bool sort_rows(const hg_ctx *ctx, tournament *all) {
    const hg_problem *problem = all->training.problem;
    const uint32_t *twins = hg_find_twins(ctx, all->scratch, &problem->x, problem->y);
    int32_t *keys = hg_memdup(ctx, all->scratch, problem->y, problem->x.rows, sizeof *keys);
    if (!twins || !keys) {
        return false;
    }
    for (size_t i = 0; i < problem->x.rows; i++) {
        if (twins[i] != HG_NO_TWIN) {
            keys[twins[i]] = problem->n_classes;
        }
    }
    all->training.twins = twins;
    return hg_buckets_fill(ctx, all->scratch, keys, problem->x.rows, problem->n_classes + 1,
                           &all->classes);
}

static size_t largest_contest(const tournament *all) {
    const hg_problem *problem = all->training.problem;
    if (all->layout == HG_CLASS_MARGINS) {
        return all->classes.starts[problem->n_classes];
    }
    size_t first = 0;
    size_t second = 0;
    for (int32_t class = 0; class < problem->n_classes; class ++) {
        second = hg_max(second, hg_min(first, class_size(all, class)));
        first = hg_max(first, class_size(all, class));
    }
    return first + second;
}

/* Each machine in training holds a packed copy of its rows, so only so many run at once. The other
 * threads help within them. A part of what is spare goes to caches; other jobs may want the rest.
 */
static int share_memory(const hg_ctx *ctx, tournament *all, double cache_bytes) {
    const hg_matrix *x = &all->training.problem->x;
    double row_bytes = 16 * (double)hg_matrix_stored(x) / (double)x->rows + 128;
    double each = row_bytes * (double)all->largest + (double)hg_smo_memory_bytes(all->largest);
    double spare = (double)hg_budget_spare(ctx);
    double room = fmin(2 * row_bytes * (double)x->rows + 64 * MEBIBYTE, spare / 2);
    double workers =
        fmin(fmin(hg_threads(ctx), (double)all->n_machines), fmax(floor(room / each), 1));
    all->cache_bytes = (size_t)(fmin(cache_bytes, fmax(spare - workers * each, 0) / 4) / workers);
    return (int)workers;
}

static bool open_space(const hg_ctx *ctx, hg_arena *arena, const hg_problem *problem,
                       hg_params *params, hg_space *out) {
    hg_matrix x = problem->x;
    if (hg_param_is(params, "kernel", "precomputed") &&
        !hg_precomputed_rows(ctx, arena, problem, &x)) {
        return false;
    }
    return hg_kernel_resolve(ctx, params, &x) &&
           hg_space_open(ctx, arena, hg_kernel_of(params), &x, problem->rows, HG_FOR_TRAINING, out);
}

static hg_smo_limits resolve_limits(hg_params *params, size_t rows) {
    hg_value max_iter = hg_param(params, "max_iter");
    if (max_iter.type == HG_NULL || max_iter.number < 0) {
        max_iter = (hg_value)HG_VALUE_INTEGER((double)hg_max(FEWEST_STEPS, STEPS_PER_ROW * rows));
        hg_params_resolve(params, "max_iter", max_iter);
    }
    return (hg_smo_limits){hg_param_number(params, "tol"), (uint64_t)max_iter.number};
}

const hg_machine *hg_svc_train(const hg_ctx *ctx, hg_arena *arena, const hg_problem *problem,
                               const hg_svc_request *request) {
    HG_SCRATCH(scratch);
    tournament all = {.training = {.problem = problem,
                                   .limits = resolve_limits(request->params, problem->x.rows),
                                   .costs = request->costs,
                                   .n_costs = request->n_costs,
                                   .held_out = request->held_out,
                                   .arena = arena},
                      .layout = hg_svc_layout(request->params),
                      .memories = HG_NEW(ctx, &scratch, hg_smo_memory, (size_t)hg_threads(ctx)),
                      .scratch = &scratch};
    all.n_machines = hg_raw_width(all.layout, problem->n_classes);
    all.machines = HG_NEW(ctx, arena, hg_machine, all.n_machines * request->n_costs);
    if (!open_space(ctx, &scratch, problem, request->params, &all.training.space) ||
        !sort_rows(ctx, &all)) {
        return NULL;
    }
    all.largest = largest_contest(&all);
    double cache_bytes = hg_param_number(request->params, "cache_size") * MEBIBYTE;
    int workers = share_memory(ctx, &all, cache_bytes * request->cache_share);
    return hg_parallel_for_at_most(ctx, workers, all.n_machines, train_one, &all) ? all.machines
                                                                                  : NULL;
}
