/* The sums that fit a sigmoid. Compiled once for each table. */
#pragma once

#include "core/simd/curve_routines.h"

static hg_logistic_sums logistic_sums(const hg_logistic_points *points, double slope,
                                      double offset) {
    doubles misses[2] = {{0}};
    doubles curves[3] = {{0}};
    for (size_t at = 0; at < points->count; at += DOUBLES) {
        doubles x = load_doubles(points->x + at);
        doubles weight = load_doubles(points->weight + at);
        doubles odds = x * slope + offset;
        doubles tail = (doubles)power_of_two(
            HG_DOUBLE, (floats)((doubles)((longs)odds & INT64_MAX) * -M_LOG2E));
        doubles likelier = 1 / (1 + tail);
        doubles p = (doubles)choose((longs)(odds > 0), (longs)likelier, (longs)(tail * likelier));
        doubles miss = weight * (p - load_doubles(points->target + at));
        doubles curve = weight * tail * likelier * likelier;
        misses[0] += miss;
        misses[1] += miss * x;
        curves[0] += curve;
        curves[1] += curve * x;
        curves[2] += curve * x * x;
    }
    return (hg_logistic_sums){.by_offset = sum_lanes(misses[0]),
                              .by_slope = sum_lanes(misses[1]),
                              .by_offset_twice = sum_lanes(curves[0]),
                              .by_both = sum_lanes(curves[1]),
                              .by_slope_twice = sum_lanes(curves[2])};
}
