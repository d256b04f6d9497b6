/* From an algorithm's raw scores to classes, scores and probabilities, as scikit-learn has them. */
#pragma once

#include "core/algorithm/algorithm.h"

/* The probability of a margin's positive side is 1 / (1 + exp(-(slope * margin + offset))). */
typedef struct {
    double slope;
    double offset;
} hg_sigmoid;

typedef struct {
    hg_behaviour behaviour;
    int32_t n_classes;
    bool by_votes_alone;        /* tied votes go to the lowest class, as in LIBSVM */
    const uint32_t *tie_ranks;  /* unless this ranks the classes in another order */
    const hg_sigmoid *sigmoids; /* one for each raw score, if calibrated */
} hg_decider;

/* Answers for some rows. Leave NULL what is not wanted. */
typedef struct {
    int32_t *classes;
    double *scores;        /* hg_score_width() a row */
    double *raw;           /* hg_decider_width() a row */
    double *probabilities; /* one for each class */
} hg_answers;

/* Not yet calibrated. */
hg_decider hg_decider_for(const hg_params *params, int32_t n_classes);

static inline size_t hg_decider_width(const hg_decider *decider) {
    return hg_raw_width(decider->behaviour.layout, decider->n_classes);
}

static inline size_t hg_score_width(int32_t n_classes) {
    return n_classes == 2 ? 1 : (size_t)n_classes;
}

static inline bool hg_gives_probabilities(const hg_decider *decider) {
    return decider->behaviour.link != HG_LINK_PLATT || decider->sigmoids;
}

/* Fills rows [first, first + count) of `answers` from `count` rows of raw scores. */
bool hg_decide(const hg_ctx *ctx, const hg_decider *decider, const double *raw, size_t first,
               size_t count, const hg_answers *answers);

/* Whether a row of margins gives the same class however each moves by up to `blur`. `work` has room
 * for two numbers a class. */
bool hg_class_is_safe(const hg_decider *decider, const double *raw, double blur, double *work);

double hg_logistic(double x);
int32_t hg_first_largest(const double *values, int32_t count);
/* Scales them to sum to 1; all zeros become equal. */
void hg_normalise(double *values, int32_t count);
