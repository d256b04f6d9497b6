#include "core/model/algorithms.h"

#include <string.h>

/* Weak, so that an entry counts from the moment its file is in the build. */
extern const hg_algorithm hg_svc __attribute__((weak));
extern const hg_algorithm hg_linear_svc __attribute__((weak));
extern const hg_algorithm hg_sgd __attribute__((weak));
extern const hg_algorithm hg_logistic_regression __attribute__((weak));
extern const hg_algorithm hg_kernel_logistic_regression __attribute__((weak));
extern const hg_algorithm hg_knn __attribute__((weak));
extern const hg_algorithm hg_decision_tree __attribute__((weak));
extern const hg_algorithm hg_random_forest __attribute__((weak));
extern const hg_algorithm hg_adaboost __attribute__((weak));
extern const hg_algorithm hg_gradient_boosting __attribute__((weak));

static const hg_algorithm *const algorithms[] = {
    &hg_svc,
    &hg_linear_svc,
    &hg_sgd,
    &hg_logistic_regression,
    &hg_kernel_logistic_regression,
    &hg_knn,
    &hg_decision_tree,
    &hg_random_forest,
    &hg_adaboost,
    &hg_gradient_boosting,
};

const hg_algorithm *hg_algorithm_at(size_t index) {
    for (size_t i = 0; i < HG_COUNT(algorithms); i++) {
        if (algorithms[i] && index-- == 0) {
            return algorithms[i];
        }
    }
    return NULL;
}

const hg_algorithm *hg_algorithm_named(const char *name) {
    for (size_t i = 0; hg_algorithm_at(i); i++) {
        if (strcmp(hg_algorithm_at(i)->name, name) == 0) {
            return hg_algorithm_at(i);
        }
    }
    return NULL;
}
