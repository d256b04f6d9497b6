#include "core/data/pipeline.h"
#include "core/data/statistics.h"

#include <float.h>

static const double FAR_APART = 100;

typedef struct {
    const hg_samples *samples;
    hg_rows rows;
    hg_scaler scaler;

    /* For each feature; all but the first are NULL unless they are needed. */
    double *medians;
    double *deviations;
    double *shifts;
    double *scales; /* 0 until the end for a feature that is not scaled */
} fitting;

static void take_statistics(void *arg, size_t feature, const hg_statistics *found) {
    const fitting *job = arg;
    job->medians[feature] = found->median;
    if (job->deviations) {
        job->deviations[feature] = found->deviation;
    }
    if (job->scaler == HG_SCALER_STANDARD) {
        job->shifts[feature] = found->mean;
        job->scales[feature] = found->deviation;
    } else if (job->scaler != HG_SCALER_NONE) {
        bool minmax = job->scaler == HG_SCALER_MINMAX;
        double size = minmax ? found->max - found->min : fmax(-found->min, found->max);
        job->shifts[feature] = minmax ? found->min : 0;
        job->scales[feature] = size < 10 * DBL_EPSILON ? 0 : size; /* as scikit-learn does */
    }
}

static bool save_medians(const hg_ctx *ctx, const fitting *job, hg_tensors *tensors) {
    size_t width = job->samples->schema.n_features;
    size_t count = 0;
    for (size_t i = 0; i < width; i++) {
        count += job->medians[i] != 0;
    }
    if (count == 0) {
        return true;
    }
    uint32_t *features = hg_tensors_add(ctx, tensors, "pipeline.median_features", HG_U32, count, 1);
    double *medians = hg_tensors_add(ctx, tensors, "pipeline.medians", HG_F64, count, 1);
    for (size_t i = 0; features && medians && i < width; i++) {
        if (job->medians[i] != 0) {
            *features++ = (uint32_t)i;
            *medians++ = job->medians[i];
        }
    }
    return hg_ok(ctx);
}

static bool save_scaler(const hg_ctx *ctx, const fitting *job, hg_tensors *tensors, bool *centres) {
    const hg_schema *schema = &job->samples->schema;
    for (size_t i = 0; i < schema->n_features; i++) {
        if (isinf(job->scales[i]) || isinf(job->shifts[i])) {
            char spare[HG_SPARE_NAME_SIZE];
            const char *name = hg_schema_feature(schema, i, spare).name;
            return hg_fail_at(ctx, HG_E_NUMERIC_OVERFLOW, (hg_place){.column = name},
                              "The values in column %s lie too far apart to be scaled. Correct "
                              "the extreme ones, or send scaler=maxabs.",
                              HG_QUOTE(name));
        }
        job->scales[i] = job->scales[i] > 0 ? job->scales[i] : 1;
        *centres = *centres || job->shifts[i] != 0;
    }
    return hg_tensors_copy(ctx, tensors, "pipeline.scale", HG_F64, schema->n_features, 1,
                           job->scales) &&
           (!*centres || hg_tensors_copy(ctx, tensors, "pipeline.shift", HG_F64, schema->n_features,
                                         1, job->shifts));
}

/* Gives the number of output columns. */
static bool save_categories(const hg_ctx *ctx, const fitting *job, hg_tensors *tensors,
                            size_t *width) {
    const hg_schema *schema = &job->samples->schema;
    size_t total = 0;
    for (size_t i = 0; i < schema->n_features; i++) {
        total += schema->features[i].n_categories;
    }
    uint8_t *seen = hg_tensors_add(ctx, tensors, "pipeline.seen", HG_U8, total, 1);
    *width = 0;
    for (size_t i = 0; seen && i < schema->n_features; i++) {
        *width += !hg_is_category(schema, i);
        for (size_t k = 0; hg_is_category(schema, i) && k < job->rows.count; k++) {
            double code = hg_matrix_row(&job->samples->frame, hg_rows_at(job->rows, k)).values[i];
            if (code >= 0 && !seen[(size_t)code]) {
                seen[(size_t)code] = 1;
                ++*width;
            }
        }
        seen += schema->features[i].n_categories;
    }
    return seen != NULL;
}

static void warn_of_scales(const hg_ctx *ctx, const fitting *job) {
    const hg_schema *schema = &job->samples->schema;
    const double *deviations = job->deviations;
    size_t least = 0;
    size_t most = 0;
    for (size_t i = 0; i < schema->n_features; i++) {
        if (deviations[i] > 0 && (deviations[least] == 0 || deviations[i] < deviations[least])) {
            least = i;
        }
        most = deviations[i] > deviations[most] ? i : most;
    }
    if (deviations[most] > FAR_APART * deviations[least]) {
        char spares[2][HG_SPARE_NAME_SIZE];
        hg_warn(ctx, "unscaled_features",
                "Nothing is scaled, yet %s has a standard deviation of %.3g and %s of %.3g, so "
                "the first will drown out the second. Try scaler=%s.",
                HG_QUOTE(hg_schema_feature(schema, most, spares[0]).name), deviations[most],
                HG_QUOTE(hg_schema_feature(schema, least, spares[1]).name), deviations[least],
                schema->sparse_input ? "maxabs" : "standard");
    }
}

static bool check_room_to_centre(const hg_ctx *ctx, const fitting *job) {
    size_t cols = job->samples->frame.cols;
    double bytes = (double)job->rows.count * (double)cols * sizeof(double);
    /* Twice over, since an algorithm makes a working copy. */
    return 2 * bytes <= (double)hg_budget_spare(ctx) ||
           hg_fail_at(ctx, HG_E_MEMORY_LIMIT, (hg_place){.option = "scaler"},
                      "This scaler centres the columns, which would turn %zu sparse rows of %zu "
                      "columns into %.0f MiB of dense ones, and there is no room for that. Send "
                      "scaler=maxabs, which keeps them sparse.",
                      job->rows.count, cols, bytes / 0x1p20);
}

bool hg_pipeline_save_identity(const hg_ctx *ctx, bool sparse, hg_tensors *tensors) {
    return hg_tensors_add_number(ctx, tensors, "pipeline.sparse", sparse);
}

bool hg_pipeline_fit(const hg_ctx *ctx, const hg_samples *samples, const uint32_t *rows,
                     size_t count, hg_scaler scaler, bool scale_matters, hg_tensors *tensors) {
    HG_SCRATCH(scratch);
    const hg_schema *schema = &samples->schema;
    size_t width = schema->n_features;
    fitting job = {samples, {rows, count}, scaler, .medians = HG_NEW(ctx, &scratch, double, width)};
    if (scaler != HG_SCALER_NONE) {
        job.shifts = HG_NEW(ctx, &scratch, double, width);
        job.scales = HG_NEW(ctx, &scratch, double, width);
    } else if (scale_matters && ctx->warnings) {
        job.deviations = HG_NEW(ctx, &scratch, double, width);
    }
    bool centres = false;
    if (!job.medians || !hg_ok(ctx) ||
        !hg_frame_statistics(ctx, schema, &samples->frame, job.rows, job.scales || job.deviations,
                             take_statistics, &job) ||
        !save_medians(ctx, &job, tensors) ||
        (job.scales && job.shifts && !save_scaler(ctx, &job, tensors, &centres)) ||
        (hg_schema_has_categories(schema) && !save_categories(ctx, &job, tensors, &width))) {
        return false;
    }
    if (job.deviations) {
        warn_of_scales(ctx, &job);
    }
    bool came_sparse = hg_is_sparse(&samples->frame);
    if (came_sparse && centres && !check_room_to_centre(ctx, &job)) {
        return false;
    }
    bool sparse = came_sparse ? !centres : hg_worth_sparse(1, width, schema->n_features);
    return hg_pipeline_save_identity(ctx, sparse, tensors);
}
