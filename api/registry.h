/* The models and data sets being served, by name. Safe on any thread.
 *
 * Lookups never wait for the disk. Changes may, so they belong on a worker. What a lookup returns
 * is held until `arena` is freed; what is not there fails the task with a 404. */
#pragma once

#include "core/data/table.h"
#include "core/model/model.h"

typedef struct hg_registry hg_registry;

/* A registry in memory alone. */
hg_registry *hg_registry_new(void);
void hg_registry_free(hg_registry *registry);

/* `version` 0 is the one being served. */
const hg_model *hg_registry_model(const hg_ctx *ctx, hg_arena *arena, hg_registry *registry,
                                  const char *name, uint64_t version);
/* Those being served, by name. */
const hg_model **hg_registry_models(const hg_ctx *ctx, hg_arena *arena, hg_registry *registry,
                                    size_t *count);
/* Gives the model its name and next version and serves it. On failure nothing has changed. The
 * caller keeps its own reference. */
bool hg_registry_publish(const hg_ctx *ctx, hg_registry *registry, const char *name,
                         hg_model *model);
bool hg_registry_delete_model(const hg_ctx *ctx, hg_registry *registry, const char *name);

typedef struct {
    const char *name;
    hg_table *table;
} hg_dataset;

hg_table *hg_registry_dataset(const hg_ctx *ctx, hg_arena *arena, hg_registry *registry,
                              const char *name);
const hg_dataset *hg_registry_datasets(const hg_ctx *ctx, hg_arena *arena, hg_registry *registry,
                                       size_t *count);
/* The caller keeps its own reference. */
bool hg_registry_put_dataset(const hg_ctx *ctx, hg_registry *registry, const char *name,
                             hg_table *table);
bool hg_registry_delete_dataset(const hg_ctx *ctx, hg_registry *registry, const char *name);
