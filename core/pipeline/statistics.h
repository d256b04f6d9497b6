/* What a pipeline needs to know of each column of a frame. */
#pragma once

#include "core/samples/schema.h"

/* All but the median are taken after gaps are filled with it. */
typedef struct {
    size_t feature;
    double median; /* 0 if there are only gaps */
    double min;
    double max;
    double mean;
    double deviation; /* of the population; 0 if it is within rounding of that */
} hg_statistics;

/* For the features that are numbers, in order, but for those of a sparse frame that hold no value
 * in these rows. Without `spread` it finds the median alone. */
hg_statistics *hg_frame_statistics(const hg_ctx *ctx, hg_arena *arena, const hg_schema *schema,
                                   const hg_matrix *frame, hg_rows rows, bool spread,
                                   size_t *count);

/* The median of the values and of `zeros` more that are 0. It overwrites them; none is NaN. */
double hg_median(double *values, size_t count, size_t zeros);
