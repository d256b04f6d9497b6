/* Chooses which columns a new model uses, and as what. */
#pragma once

#include "core/samples/roles.h"
#include "core/table/survey.h"

/* Judges by the surveyed rows alone, and warns of each column that it leaves out unasked. */
bool hg_infer_schema(const hg_ctx *ctx, hg_arena *arena, const hg_survey *survey,
                     const hg_choices *choices, const hg_role_columns *roles, hg_schema *out);
