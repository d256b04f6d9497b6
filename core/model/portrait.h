/* What a model keeps of its training data so that it can be drawn. */
#pragma once

#include "core/model/model.h"

/* Adds tensors named "portrait.*", with at most `most_points` of the rows. Call before publishing.
 */
__attribute__((weak)) bool hg_portrait_add(const hg_ctx *ctx, hg_model *model,
                                           const hg_selection *rows, size_t most_points);
