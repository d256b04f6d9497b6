/* The words around pictures. */
#pragma once

#include "api/pictures/svg.h"
#include "core/model/model.h"

/* "wine, version 3" */
const char *hg_caption_model(const hg_svg *svg, const hg_model *model);
/* An option's value, with a number cut to a few digits. */
const char *hg_caption_value(const hg_svg *svg, const cJSON *value);
/* Adds "name = value" to a list parted by commas, which begins as "". */
const char *hg_caption_add(const hg_svg *svg, const char *list, const char *name,
                           const char *value);
/* The algorithm, and the options that are not at their defaults. */
const char *hg_caption_options(const hg_svg *svg, const hg_params *params);
/* A user's name for something, cut short enough to stand in a sentence. */
const char *hg_caption_name(const hg_svg *svg, const char *name);

static inline const cJSON *hg_member(const cJSON *object, const char *name) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

/* NaN unless it is a number of a size that can be drawn. */
double hg_drawable(const cJSON *number);

/* These two take a search or a comparison. */
bool hg_lower_is_better(const cJSON *study);
/* How the scores were made, and what the baseline got. */
const char *hg_caption_folds(const hg_svg *svg, const cJSON *study, bool with_bars);
