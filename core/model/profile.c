#include "core/model/profile.h"

#include "core/base/parallel.h"
#include "core/base/random.h"

#include <stdlib.h>

enum {
    FEWEST_ROWS = 48,
    MOST_ROWS = 400,
    MOST_VALUES = 1 << 17,
    MOST_SPARSE_FEATURES = 256,
    FEATURES_A_TASK = 8,
    BINS = 6,
    FINALISTS = 8,
    MOST_CATEGORIES_TO_PREFER = 12,
};

/* One class's part in a sample: its rows yet to be met and to be picked, and where the next goes.
 */
typedef struct {
    size_t unseen;
    size_t wanted;
    size_t next;
} quota;

/* A quarter of the places is shared evenly, and the rest by size. */
static void set_quotas(quota *quotas, size_t n_classes, size_t rows, size_t places) {
    size_t even = places < n_classes ? 0 : hg_max(places / (4 * n_classes), 1);
    for (size_t c = 0; c < n_classes; c++) {
        quotas[c].wanted = hg_min(even, quotas[c].unseen);
        rows -= quotas[c].wanted;
        places -= quotas[c].wanted;
    }
    for (size_t c = 0, start = 0; c < n_classes; c++) {
        size_t spare = quotas[c].unseen - quotas[c].wanted;
        size_t share = rows ? places * spare / rows : 0;
        rows -= spare;
        places -= share;
        quotas[c].wanted += share;
        quotas[c].next = start;
        start += quotas[c].wanted;
    }
}

uint32_t *hg_sample_rows(const hg_ctx *ctx, hg_arena *arena, const hg_selection *rows, size_t most,
                         size_t *count) {
    const hg_samples *samples = rows->samples;
    *count = hg_min(most, rows->count);
    uint32_t *picks = HG_NEW(ctx, arena, uint32_t, *count);
    quota *quotas = HG_NEW(ctx, arena, quota, (size_t)samples->classes.count);
    if (!picks || !quotas) {
        return NULL;
    }
    for (size_t i = 0; i < rows->count; i++) {
        quotas[samples->y[hg_selected_row(rows, i)]].unseen++;
    }
    set_quotas(quotas, (size_t)samples->classes.count, rows->count, *count);
    hg_random random = hg_random_seeded(0, 0);
    for (size_t i = 0; i < rows->count; i++) {
        size_t row = hg_selected_row(rows, i);
        quota *own = &quotas[samples->y[row]];
        if (hg_random_below(&random, (uint32_t)own->unseen--) < own->wanted) {
            own->wanted--;
            picks[own->next++] = (uint32_t)row;
        }
    }
    return picks;
}

/* The rows that are looked at, grouped by class. */
typedef struct {
    const hg_samples *samples;
    const uint32_t *picks;
    size_t count;
    int32_t y[MOST_ROWS];
} glimpse;

typedef struct {
    double merit; /* -1 if it makes a poor axis, and -2 if it is constant */
    uint32_t feature;
    hg_profile profile;
} candidate;

static int best_first(const void *a, const void *b) {
    const candidate *left = a;
    const candidate *right = b;
    if (left->merit != right->merit) {
        return left->merit > right->merit ? -1 : 1;
    }
    return left->feature < right->feature ? -1 : 1;
}

static hg_profile bin_categories(const double *values, size_t count, uint8_t *bins) {
    enum { SLOTS = 256 };
    uint16_t seen[SLOTS] = {0};
    hg_profile profile = {values[0], values[0], values[0]};
    for (size_t i = 0, most = 0; i < count; i++) {
        size_t code = (size_t)values[i];
        bins[i] = (uint8_t)(code % BINS);
        if (++seen[code % SLOTS] > most) {
            most = seen[code % SLOTS];
            profile.middle = values[i];
        }
        profile.low = fmin(profile.low, values[i]);
        profile.high = fmax(profile.high, values[i]);
    }
    return profile;
}

/* The bins span the bulk of the values, so that an outlier does not push the rest into one. */
static hg_profile bin_numbers(const double *values, size_t count, uint8_t *bins) {
    hg_profile profile = {INFINITY, 0, -INFINITY};
    double part = 1 / (double)count;
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        profile.low = values[i] < profile.low ? values[i] : profile.low;
        profile.high = values[i] > profile.high ? values[i] : profile.high;
        profile.middle += isnan(values[i]) ? 0 : values[i] * part;
        present += !isnan(values[i]);
    }
    if (present == 0) {
        profile = (hg_profile){0};
    }
    double mean = profile.middle / ((double)present * part);
    profile.middle = fmin(fmax(mean, profile.low), profile.high);
    double deviation = 0;
    for (size_t i = 0; i < count; i++) {
        deviation += isnan(values[i]) ? 0 : fabs(values[i] - profile.middle) * part;
    }
    double per_unit = BINS / (4 * deviation);
    for (size_t i = 0; i < count; i++) {
        double place = (values[i] - profile.middle) * per_unit + BINS / 2.0;
        place = place > 0 ? place : 0; /* and so NaN too */
        bins[i] = (uint8_t)(place < BINS - 1 ? place : BINS - 1);
    }
    return profile;
}

static hg_profile bin_feature(const glimpse *sample, size_t feature, uint8_t *bins) {
    const hg_matrix *frame = &sample->samples->frame;
    double values[MOST_ROWS];
    values[0] = 0;
    for (size_t i = 0; i < sample->count; i++) {
        values[i] = hg_matrix_value(frame, sample->picks[i], feature);
    }
    return hg_is_category(&sample->samples->schema, feature)
               ? bin_categories(values, sample->count, bins)
               : bin_numbers(values, sample->count, bins);
}

/* How many rows would be put in their own class by asking another row of the same cell. Unlike a
 * difference of means, it also sees a ring within a ring. */
static double purity(const glimpse *sample, const uint8_t *cells, size_t n_cells) {
    struct {
        int32_t label;
        uint32_t run; /* rows of that class so far */
        uint32_t rows;
        uint32_t pairs;
    } tallies[BINS * BINS];
    memset(tallies, 0, n_cells * sizeof *tallies);
    for (size_t i = 0; i < sample->count; i++) {
        size_t cell = cells[i];
        uint32_t run = tallies[cell].label == sample->y[i] ? tallies[cell].run : 0;
        tallies[cell].label = sample->y[i];
        tallies[cell].pairs += run;
        tallies[cell].run = run + 1;
        tallies[cell].rows++;
    }
    double total = 0;
    for (size_t cell = 0; cell < n_cells; cell++) {
        total += tallies[cell].rows > 1 ? 2.0 * tallies[cell].pairs / (tallies[cell].rows - 1) : 0;
    }
    return total;
}

/* Constants and long lists of categories make poor axes, however pure their bins. */
static bool suits_an_axis(const glimpse *sample, const candidate *entry) {
    const hg_schema *schema = &sample->samples->schema;
    return entry->profile.low < entry->profile.high &&
           (!hg_is_category(schema, entry->feature) ||
            schema->features[entry->feature].n_categories <= MOST_CATEGORIES_TO_PREFER);
}

typedef struct {
    const glimpse *sample;
    candidate *entries;
    size_t count;
} judging;

static void judge_some(const hg_ctx *ctx, void *arg, size_t index, int worker) {
    (void)ctx;
    (void)worker;
    const judging *job = arg;
    size_t first = index * FEATURES_A_TASK;
    for (size_t i = first; i < hg_min(first + FEATURES_A_TASK, job->count); i++) {
        candidate *entry = &job->entries[i];
        uint8_t bins[MOST_ROWS];
        entry->profile = bin_feature(job->sample, entry->feature, bins);
        entry->merit = suits_an_axis(job->sample, entry)
                           ? purity(job->sample, bins, BINS)
                           : -1 - (entry->profile.low == entry->profile.high);
    }
}

static void move_up(candidate *entries, size_t from, size_t to) {
    candidate moved = entries[from];
    memmove(entries + to + 1, entries + to, (from - to) * sizeof *entries);
    entries[to] = moved;
}

/* The two that are best alone often say the same thing, so the finalists are tried in pairs. */
static void put_best_pair_first(const glimpse *sample, candidate *entries, size_t count) {
    uint8_t bins[FINALISTS][MOST_ROWS];
    uint8_t cells[MOST_ROWS];
    size_t best[2] = {0, 1};
    double most = -1;
    for (size_t b = 0; b < hg_min(count, FINALISTS) && entries[b].merit >= 0; b++) {
        bin_feature(sample, entries[b].feature, bins[b]);
        for (size_t a = 0; a < b; a++) {
            for (size_t i = 0; i < sample->count; i++) {
                cells[i] = (uint8_t)(bins[a][i] * BINS + bins[b][i]);
            }
            double merit = purity(sample, cells, BINS * BINS);
            if (merit > most) {
                most = merit;
                best[0] = a;
                best[1] = b;
            }
        }
    }
    if (count >= 2) {
        move_up(entries, best[0], 0);
        move_up(entries, best[1], 1);
        move_up(entries, entries[1].feature < entries[0].feature, 0);
    }
}

/* The columns that most often hold a value. */
static candidate *list_sparse_features(const hg_ctx *ctx, hg_arena *arena, const glimpse *sample,
                                       size_t *count) {
    const hg_matrix *frame = &sample->samples->frame;
    uint16_t *uses = HG_NEW(ctx, arena, uint16_t, frame->cols);
    candidate *entries = HG_NEW(ctx, arena, candidate, MOST_SPARSE_FEATURES);
    if (!uses || !entries) {
        return NULL;
    }
    size_t used_at_least[MOST_ROWS + 2] = {0};
    for (size_t i = 0; i < sample->count; i++) {
        hg_row row = hg_matrix_row(frame, sample->picks[i]);
        for (size_t at = 0; at < row.count; at++) {
            used_at_least[++uses[hg_row_column(&row, at)]]++;
        }
    }
    size_t cut = 0;
    while (used_at_least[cut + 1] > MOST_SPARSE_FEATURES) {
        cut++;
    }
    size_t ties = MOST_SPARSE_FEATURES - used_at_least[cut + 1];
    *count = 0;
    for (size_t column = 0; column < frame->cols && *count < MOST_SPARSE_FEATURES; column++) {
        if (uses[column] > cut || (uses[column] == cut && ties > 0)) {
            ties -= uses[column] == cut;
            entries[(*count)++].feature = (uint32_t)column;
        }
    }
    return entries;
}

static candidate *list_features(const hg_ctx *ctx, hg_arena *arena, const glimpse *sample,
                                size_t *count) {
    if (hg_is_sparse(&sample->samples->frame)) {
        return list_sparse_features(ctx, arena, sample, count);
    }
    *count = sample->samples->frame.cols;
    candidate *entries = HG_NEW_RAW(ctx, arena, candidate, *count);
    for (size_t i = 0; entries && i < *count; i++) {
        entries[i].feature = (uint32_t)i;
    }
    return entries;
}

bool hg_profile_features(const hg_ctx *ctx, hg_arena *arena, const hg_selection *rows,
                         hg_profiles *out) {
    HG_SCRATCH(scratch);
    const hg_matrix *frame = &rows->samples->frame;
    size_t affordable = MOST_VALUES / hg_max(hg_matrix_stored(frame) / frame->rows, 1);
    glimpse sample = {.samples = rows->samples};
    sample.picks = hg_sample_rows(
        ctx, &scratch, rows, hg_min(hg_max(affordable, FEWEST_ROWS), MOST_ROWS), &sample.count);
    size_t count = 0;
    candidate *entries = sample.picks ? list_features(ctx, &scratch, &sample, &count) : NULL;
    *out = (hg_profiles){count, HG_NEW_RAW(ctx, arena, uint32_t, count),
                         HG_NEW_RAW(ctx, arena, hg_profile, count)};
    if (!entries || !out->features || !out->profiles) {
        return false;
    }
    for (size_t i = 0; i < sample.count; i++) {
        sample.y[i] = rows->samples->y[sample.picks[i]];
    }
    judging job = {&sample, entries, count};
    if (!hg_parallel_for(ctx, hg_ceil_div(count, FEATURES_A_TASK), judge_some, &job)) {
        return false;
    }
    qsort(entries, count, sizeof *entries, best_first);
    put_best_pair_first(&sample, entries, count);
    for (size_t i = 0; i < count; i++) {
        out->features[i] = entries[i].feature;
        out->profiles[i] = entries[i].profile;
    }
    return true;
}
