/* Choosing the variables that the solver works on next. */
#pragma once

#include "core/simd/simd.h"

typedef struct {
    size_t count;
    uint32_t members[HG_MAX_BLOCK]; /* the newest first */
} hg_working_set;

/* The variables that most violate the optimality conditions, in each direction. */
typedef struct {
    double top;    /* the greatest slope of a variable that can rise */
    double bottom; /* the least of one that can fall */
    size_t groups;
    double tops[HG_MAX_BLOCK];
    double bottoms[HG_MAX_BLOCK];
    int64_t top_at[HG_MAX_BLOCK];
    int64_t bottom_at[HG_MAX_BLOCK];
} hg_survey;

static inline bool hg_is_free(const hg_variables *variables, size_t i) {
    return variables->value[i] > variables->lower[i] && variables->value[i] < variables->upper[i];
}

/* Looks at every variable, so as to offer `newcomers` of them. */
void hg_survey_take(const hg_simd *simd, const hg_variables *variables, size_t newcomers,
                    hg_survey *out);
/* Puts up to `newcomers` violators in the set, and after them as many of its former members that
 * are free as `capacity` allows. `marks` has a zero for each variable, before and after. */
void hg_working_set_renew(hg_working_set *set, const hg_variables *variables,
                          const hg_survey *survey, size_t newcomers, size_t capacity, bool *marks);
