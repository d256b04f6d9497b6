#include "core/tree/histogram.h"

/* Terms are gathered this many at a time, and then serve every band. */
enum { BLOCK = 4096 };

static void add_band(const hg_bins *bins, size_t first, const uint32_t *rows, size_t count,
                     const hg_sums *terms, hg_sums *histogram) {
    const uint8_t *band = hg_column_bins(bins, first);
    hg_sums *cells[HG_BAND];
    for (size_t j = 0; j < HG_BAND; j++) {
        cells[j] = histogram + bins->columns[first + j].first_cell;
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        const uint8_t *own = band + (size_t)rows[i] * HG_BAND;
        hg_sums term = terms[i];
        for (size_t j = 0; j < HG_BAND; j++) {
            cells[j][own[j]] += term;
        }
    }
}

static void add_column(const hg_bins *bins, size_t column, const uint32_t *rows, size_t count,
                       const hg_sums *terms, hg_sums *histogram) {
    const uint8_t *own = hg_column_bins(bins, column);
    hg_sums *cells = histogram + bins->columns[column].first_cell;
    for (size_t i = 0; i < count; i++) {
        cells[own[(size_t)rows[i] * HG_BAND]] += terms[i];
    }
}

static void add_sparse(const hg_bins *bins, const uint32_t *rows, size_t count,
                       const hg_sums *terms, hg_sums *histogram) {
    for (size_t i = 0; i < count; i++) {
        hg_sums term = terms[rows[i]];
        const uint32_t *end = bins->cells + bins->starts[rows[i] + 1];
        for (const uint32_t *cell = bins->cells + bins->starts[rows[i]]; cell < end; cell++) {
            histogram[*cell] += term;
        }
    }
}

void hg_histogram_add(const hg_bins *bins, hg_column_run run, const uint32_t *rows, size_t count,
                      const hg_sums *terms, hg_sums *histogram) {
    if (!bins->bins) {
        add_sparse(bins, rows, count, terms, histogram);
        return;
    }
    hg_sums gathered[BLOCK];
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t size = hg_min(BLOCK, count - done);
        for (size_t i = 0; i < size; i++) {
            gathered[i] = terms[rows[done + i]];
        }
        size_t column = run.first;
        for (; column + HG_BAND <= run.end; column += HG_BAND) {
            add_band(bins, column, rows + done, size, gathered, histogram);
        }
        for (; column < run.end; column++) {
            add_column(bins, column, rows + done, size, gathered, histogram);
        }
    }
}

void hg_histogram_complete(const hg_bins *bins, hg_column_run run, hg_sums total,
                           hg_sums *histogram) {
    for (size_t j = run.first; j < run.end && !bins->bins; j++) {
        const hg_binned_column *column = &bins->columns[j];
        hg_sums rest = total;
        for (size_t bin = 0; bin < column->n_bins; bin++) {
            rest -= histogram[column->first_cell + bin];
        }
        histogram[column->first_cell + column->common] = rest;
    }
}

typedef double pair __attribute__((vector_size(16)));

hg_bin_split hg_histogram_best(const hg_bins *bins, hg_column_run run, const hg_sum_rules *given,
                               hg_sums total, const hg_sums *histogram) {
    const hg_sum_rules rules = *given;
    hg_bin_split best = {0};
    double bar = 0; /* a little under the best score, to test against without dividing */
    for (size_t j = run.first; j < run.end; j++) {
        const hg_sums *cells = histogram + bins->columns[j].first_cell;
        hg_sums left = {0, 0};
        for (uint32_t bin = 0, last = bins->columns[j].n_bins - 1; bin < last; bin++) {
            left += cells[bin];
            hg_sums right = total - left;
            if (hg_sums_count(&rules, left) < rules.min_leaf) {
                continue;
            }
            if (hg_sums_count(&rules, right) < rules.min_leaf) {
                break;
            }
            int64_t curvatures[] = {hg_sums_curvature(&rules, left),
                                    hg_sums_curvature(&rules, right)};
            pair slopes = {(double)left[0], (double)right[0]};
            pair below = (pair){(double)curvatures[0], (double)curvatures[1]} + rules.ridge;
            pair above = slopes * slopes * (pair){below[1], below[0]};
            if (__builtin_expect(above[0] + above[1] > bar * (below[0] * below[1]), 0) &&
                curvatures[0] >= rules.min_curvature && curvatures[1] >= rules.min_curvature) {
                double score = (above[0] + above[1]) / (below[0] * below[1]);
                if (score > best.score) {
                    best = (hg_bin_split){left, score, (uint32_t)j, bin};
                    bar = score * (1 - 0x1p-48);
                }
            }
        }
    }
    return best;
}
