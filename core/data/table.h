/* The typed table that every reader fills. Immutable once read, and reference-counted. */
#pragma once

#include "core/base/tensors.h"

typedef struct hg_table hg_table;

hg_table *hg_table_retain(hg_table *table);
void hg_table_release(hg_table *table);

/* The tensors may point into the table, which must outlive them. */
bool hg_table_save(const hg_ctx *ctx, const hg_table *table, hg_tensors *tensors);
/* Trusts nothing in `tensors`, and takes them over even when it fails. */
hg_table *hg_table_open(const hg_ctx *ctx, hg_tensors *tensors);
