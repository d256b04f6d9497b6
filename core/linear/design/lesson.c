#include "core/linear/design/lesson.h"

#include <math.h>

void hg_lesson_fetch(const hg_lesson *lesson, const uint32_t *picks, size_t count,
                     hg_batch *batch) {
    uint32_t rows[HG_BATCH] = {0};
    for (size_t i = 0; i < count; i++) {
        rows[i] = lesson->rows[picks[i]];
        __builtin_prefetch(&lesson->labels[picks[i]]);
        __builtin_prefetch(&lesson->weights[picks[i]]);
    }
    hg_design_prefetch(lesson->design, rows, count);
    hg_batch_fetch(batch, rows, count);
}

double hg_lesson_minority(const hg_lesson *lesson) {
    double positive = 0;
    for (size_t i = 0; i < lesson->count; i++) {
        positive += lesson->labels[i] * lesson->weights[i];
    }
    double share = positive / lesson->total_weight;
    return fmin(share, 1 - share);
}
