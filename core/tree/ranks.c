#include "core/tree/ranks.h"

#include "core/base/parallel.h"

#include <math.h>
#include <string.h>

/* The layout is sparse when fewer than one value in SPARSITY is other than zero. */
enum { SPARSITY = 16, HASH_BITS = 12, MAX_STRIP = 8, STRIP_VALUES = 1 << 19 };

bool hg_ranks_expect_sparse(hg_shape shape) {
    return shape.stored < shape.rows * shape.cols / SPARSITY;
}

double hg_ranks_values(hg_shape shape) {
    return (double)(hg_ranks_expect_sparse(shape) ? shape.stored : shape.rows * shape.cols);
}

double hg_ranks_bytes(hg_shape shape) {
    double columns = (double)hg_min(shape.cols, shape.stored);
    if (hg_ranks_expect_sparse(shape)) {
        return 44 * (double)shape.stored + 44 * columns;
    }
    return 4 * hg_ranks_values(shape) + 8 * (double)shape.stored + 200 * columns +
           24 * (double)shape.rows * fmin(shape.threads, 2 + columns / 4);
}

static bool is_mostly_zero(const hg_matrix *x) {
    size_t limit = x->rows * x->cols / SPARSITY;
    size_t found = 0;
    for (size_t row = 0; row < x->rows && found < limit; row++) {
        hg_row own = hg_matrix_row(x, row);
        for (size_t i = 0; i < own.count; i++) {
            found += own.values[i] != 0;
        }
    }
    return found < limit;
}

typedef struct {
    double *strip; /* a few columns, each one contiguous */
    hg_entry *entries;
    hg_entry *spare;
} workspace;

typedef struct {
    const hg_matrix *x;
    hg_arena *arena;
    hg_ranked_column *columns;
    size_t strip_width;
    workspace *spaces;
} dense_job;

static void read_strip(const hg_matrix *x, size_t first, size_t width, double *strip) {
    if (hg_is_sparse(x)) {
        memset(strip, 0, width * x->rows * sizeof *strip);
    }
    for (size_t row = 0; row < x->rows; row++) {
        hg_row own = hg_matrix_row(x, row);
        if (!own.columns) {
            __builtin_prefetch(own.values + first + (row + 16 < x->rows ? 16 * x->cols : 0));
            for (size_t j = 0; j < width; j++) {
                strip[j * x->rows + row] = own.values[first + j];
            }
            continue;
        }
        const uint32_t *end = own.columns + own.count;
        const uint32_t *at = hg_first_at_least(own.columns, end, (uint32_t)first);
        for (; at < end && *at < first + width; at++) {
            strip[(*at - first) * x->rows + row] = own.values[at - own.columns];
        }
    }
}

static const hg_entry *rank_all(const workspace *space, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        space->entries[i] = i;
    }
    return hg_rank_entries(space->entries, space->spare, count, values);
}

/* Numbers the distinct values as first seen, and counts them; 0 if there are too many for bytes. */
static size_t number_few(const double *values, size_t count, double distinct[HG_BYTE_CODES],
                         uint8_t *numbers) {
    uint16_t slots[1 << HASH_BITS] = {0};
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i] + 0.0;
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        size_t slot = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U >> (64 - HASH_BITS);
        while (slots[slot] && distinct[slots[slot] - 1] != value) {
            slot = (slot + 1) % HG_COUNT(slots);
        }
        if (!slots[slot]) {
            if (found == HG_BYTE_CODES) {
                return 0;
            }
            distinct[found++] = value;
            slots[slot] = (uint16_t)found;
        }
        numbers[i] = (uint8_t)(slots[slot] - 1);
    }
    return found;
}

static bool rank_few(const hg_ctx *ctx, const dense_job *job, const workspace *space,
                     const double *values, hg_ranked_column *column) {
    size_t rows = job->x->rows;
    double distinct[HG_BYTE_CODES];
    size_t count = number_few(values, rows, distinct, (uint8_t *)space->spare);
    if (count < 2) {
        return count == 1;
    }
    uint8_t *bytes = hg_memdup(ctx, job->arena, space->spare, rows, 1);
    double *in_order = HG_NEW_RAW(ctx, job->arena, double, count);
    if (!bytes || !in_order) {
        return true;
    }
    const hg_entry *sorted = rank_all(space, distinct, count);
    uint8_t codes[HG_BYTE_CODES];
    for (size_t code = 0; code < count; code++) {
        codes[hg_entry_item(sorted[code])] = (uint8_t)code;
        in_order[code] = distinct[hg_entry_item(sorted[code])];
    }
    uint32_t seen[HG_BYTE_CODES] = {0};
    for (size_t row = 0; row < rows; row++) {
        bytes[row] = codes[bytes[row]];
        seen[bytes[row]]++;
    }
    *column = (hg_ranked_column){.bytes = bytes, .values = in_order, .n_values = (uint32_t)count};
    for (uint32_t code = 1; code < count; code++) {
        column->common = seen[code] > seen[column->common] ? code : column->common;
    }
    return true;
}

static void rank_many(const hg_ctx *ctx, const dense_job *job, const workspace *space,
                      const double *values, hg_ranked_column *column) {
    size_t rows = job->x->rows;
    const hg_entry *sorted = rank_all(space, values, rows);
    uint32_t count = hg_entry_key(sorted[rows - 1]) + 1;
    uint32_t *words = HG_NEW_RAW(ctx, job->arena, uint32_t, rows);
    double *in_order = HG_NEW_RAW(ctx, job->arena, double, count);
    if (!words || !in_order) {
        return;
    }
    *column = (hg_ranked_column){.words = words, .values = in_order, .n_values = count};
    size_t longest = 1;
    for (size_t i = 0; i < rows; i++) {
        uint32_t code = hg_entry_key(sorted[i]);
        words[hg_entry_item(sorted[i])] = code;
        in_order[code] = values[hg_entry_item(sorted[i])] + 0.0;
        if (i >= longest && hg_entry_key(sorted[i - longest]) == code) {
            longest++;
            column->common = code;
        }
    }
}

static void rank_strip(const hg_ctx *ctx, void *arg, size_t index, int worker) {
    const dense_job *job = arg;
    const workspace *space = &job->spaces[worker];
    size_t first = index * job->strip_width;
    size_t width = hg_min(job->strip_width, job->x->cols - first);
    read_strip(job->x, first, width, space->strip);
    for (size_t j = 0; j < width; j++) {
        const double *values = space->strip + j * job->x->rows;
        if (!rank_few(ctx, job, space, values, &job->columns[first + j])) {
            rank_many(ctx, job, space, values, &job->columns[first + j]);
        }
    }
    hg_advance(ctx, 1);
}

static bool rank_dense(const hg_ctx *ctx, hg_arena *arena, const hg_matrix *x, hg_ranks *out) {
    HG_SCRATCH(scratch);
    /* Few enough workers that their space stays below the size of the table. */
    size_t workers = hg_min((size_t)hg_threads(ctx), 2 + x->cols / 4);
    dense_job job = {.x = x,
                     .arena = arena,
                     .columns = HG_NEW(ctx, arena, hg_ranked_column, x->cols),
                     .strip_width =
                         hg_max(1, hg_min(hg_min(MAX_STRIP, x->cols / 8), STRIP_VALUES / x->rows)),
                     .spaces = HG_NEW(ctx, &scratch, workspace, workers)};
    for (size_t i = 0; i < workers && hg_ok(ctx); i++) {
        job.spaces[i] = (workspace){HG_NEW_RAW(ctx, &scratch, double, job.strip_width * x->rows),
                                    HG_NEW_RAW(ctx, &scratch, hg_entry, x->rows),
                                    HG_NEW_RAW(ctx, &scratch, hg_entry, x->rows)};
    }
    if (!hg_parallel_for_at_most(ctx, (int)workers, hg_ceil_div(x->cols, job.strip_width),
                                 rank_strip, &job)) {
        return false;
    }
    out->columns = job.columns;
    for (size_t j = 0; j < x->cols; j++) {
        job.columns[j].feature = (uint32_t)j;
        if (job.columns[j].n_values > 1) {
            out->columns[out->n_columns++] = job.columns[j];
        }
    }
    return true;
}

/* The values of a sparse matrix other than zero, as (feature, place among its values), by feature
 * and then by value. */
typedef struct {
    hg_entry *entries;
    size_t count;
    size_t n_features;
    const double *values;
    uint32_t *rows; /* of each place */
} listing;

static bool list_by_feature(const hg_ctx *ctx, hg_arena *arena, const hg_matrix *x, listing *out) {
    size_t stored = hg_matrix_stored(x);
    if (stored > INT32_MAX) {
        return hg_fail(ctx, HG_E_LIMIT_EXCEEDED,
                       "Trees take sparse tables of up to %d values. Send fewer rows.", INT32_MAX);
    }
    hg_entry *entries = HG_NEW_RAW(ctx, arena, hg_entry, stored);
    hg_entry *spare = HG_NEW_RAW(ctx, arena, hg_entry, stored);
    *out = (listing){.values = x->values + x->starts[0],
                     .rows = HG_NEW_RAW(ctx, arena, uint32_t, stored)};
    if (!entries || !spare || !out->rows) {
        return false;
    }
    for (size_t row = 0, at = 0; row < x->rows; row++) {
        for (; at < x->starts[row + 1] - x->starts[0]; at++) {
            out->rows[at] = (uint32_t)row;
            entries[out->count] = at;
            out->count += out->values[at] != 0;
        }
    }
    hg_entry *by_value = hg_rank_entries(entries, spare, out->count, out->values);
    if (!hg_ok(ctx)) {
        return false;
    }
    for (size_t i = 0; i < out->count; i++) {
        uint32_t at = hg_entry_item(by_value[i]);
        by_value[i] = hg_entry_of(x->columns[x->starts[0] + at], at);
    }
    out->entries = hg_sort_entries(by_value, by_value == spare ? entries : spare, out->count,
                                   (uint32_t)x->cols);
    for (size_t i = 0; i < out->count; i++) {
        out->n_features += i == 0 || hg_entry_key(out->entries[i] ^ out->entries[i - 1]) != 0;
    }
    return hg_ok(ctx);
}

/* Codes one feature's part of the listing. Zero gets a code even if no row has it. */
static hg_ranked_column code_feature(const listing *list, size_t first, size_t end,
                                     hg_entry *entries, double *values) {
    hg_ranked_column column = {.entries = entries,
                               .values = values,
                               .common = UINT32_MAX,
                               .feature = hg_entry_key(list->entries[first])};
    for (size_t i = first; i < end; i++) {
        uint32_t at = hg_entry_item(list->entries[i]);
        if (list->values[at] > 0 && column.common == UINT32_MAX) {
            column.common = column.n_values;
            values[column.n_values++] = 0;
        }
        if (column.n_values == 0 || values[column.n_values - 1] != list->values[at]) {
            values[column.n_values++] = list->values[at];
        }
        entries[column.n_entries++] = hg_entry_of(column.n_values - 1, list->rows[at]);
    }
    if (column.common == UINT32_MAX) {
        column.common = column.n_values;
        values[column.n_values++] = 0;
    }
    return column;
}

static bool index_rows(const hg_ctx *ctx, hg_arena *arena, size_t n_entries, hg_ranks *ranks) {
    uint32_t *starts = HG_NEW(ctx, arena, uint32_t, ranks->rows + 2);
    uint32_t *ids = HG_NEW_RAW(ctx, arena, uint32_t, n_entries);
    uint32_t *owners = HG_NEW_RAW(ctx, arena, uint32_t, ranks->n_ids);
    if (!starts || !ids || !owners) {
        return false;
    }
    for (size_t i = 0; i < n_entries; i++) {
        starts[hg_entry_item(ranks->columns->entries[i]) + 2]++;
    }
    for (size_t row = 0; row < ranks->rows; row++) {
        starts[row + 2] += starts[row + 1];
    }
    for (uint32_t j = 0; j < ranks->n_columns; j++) {
        const hg_ranked_column *column = &ranks->columns[j];
        uint32_t first = hg_first_id(ranks, column);
        for (size_t code = 0; code < column->n_values; code++) {
            owners[first + code] = j;
        }
        for (size_t i = 0; i < column->n_entries; i++) {
            hg_entry entry = column->entries[i];
            ids[starts[hg_entry_item(entry) + 1]++] = first + hg_entry_key(entry);
        }
    }
    ranks->starts = starts;
    ranks->ids = ids;
    ranks->owners = owners;
    return hg_ok(ctx);
}

static bool rank_sparse(const hg_ctx *ctx, hg_arena *arena, const hg_matrix *x, hg_ranks *out) {
    HG_SCRATCH(scratch);
    hg_matrix sparse;
    listing list = {0};
    if (!hg_matrix_to_sparse(ctx, &scratch, x, &sparse) ||
        !list_by_feature(ctx, &scratch, &sparse, &list)) {
        return false;
    }
    hg_entry *entries = HG_NEW_RAW(ctx, arena, hg_entry, list.count);
    double *values = HG_NEW_RAW(ctx, arena, double, list.count + list.n_features);
    out->columns = HG_NEW(ctx, arena, hg_ranked_column, list.n_features);
    out->values = values;
    if (!entries || !values || !out->columns) {
        return false;
    }
    size_t n_entries = 0;
    for (size_t first = 0, end = 1; first < list.count; first = end++) {
        while (end < list.count && hg_entry_key(list.entries[end] ^ list.entries[first]) == 0) {
            end++;
        }
        hg_ranked_column column =
            code_feature(&list, first, end, entries + n_entries, values + out->n_ids);
        if (column.n_values > 2 || column.n_entries < x->rows) {
            out->columns[out->n_columns++] = column;
            out->n_ids += column.n_values;
            n_entries += column.n_entries;
        }
    }
    hg_advance(ctx, 1);
    return index_rows(ctx, arena, n_entries, out);
}

bool hg_ranks_build(const hg_ctx *ctx, hg_arena *arena, const hg_matrix *x, hg_ranks *out) {
    *out = (hg_ranks){.rows = x->rows, .sparse = is_mostly_zero(x)};
    return out->sparse ? rank_sparse(ctx, arena, x, out) : rank_dense(ctx, arena, x, out);
}

bool hg_ranks_add_rows(const hg_ctx *ctx, hg_arena *arena, hg_ranks *ranks) {
    if (ranks->sparse || ranks->rows < 1024 || ranks->rows * ranks->n_columns < 1 << 19) {
        return true;
    }
    HG_SCRATCH(scratch);
    const uint8_t **columns = HG_NEW(ctx, &scratch, const uint8_t *, ranks->n_columns);
    size_t count = 0;
    for (size_t j = 0; columns && j < ranks->n_columns; j++) {
        if (ranks->columns[j].n_values <= HG_BYTE_CODES) {
            columns[j] = ranks->columns[j].bytes;
            count++;
        }
    }
    return 2 * count < ranks->n_columns ? hg_ok(ctx)
                                        : hg_byte_rows_build(ctx, arena, columns, ranks->n_columns,
                                                             ranks->rows, &ranks->by_row);
}
