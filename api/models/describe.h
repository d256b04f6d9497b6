/* Models as clients see them. */
#pragma once

#include "api/call.h"
#include "core/model/model.h"

/* The model that the path names, in the version that the path or the option `version` picks. */
const hg_model *hg_call_model(hg_call *call);
const char *hg_version_text(hg_call *call, const hg_model *model);
/* A reply that begins with `model` and `version`. */
cJSON *hg_model_reply(hg_call *call, const hg_model *model);
/* Adds the members of the model's description to `object`. */
void hg_describe_model(hg_call *call, cJSON *object, const hg_model *model);
/* Adds `search` and `test`, if a search chose the model. */
void hg_describe_search(hg_call *call, cJSON *object, const hg_model *model);
/* Sends both. */
void hg_reply_model(hg_call *call, const hg_model *model);
