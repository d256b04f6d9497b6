/* Names, each with numbered versions of which one is served: what models and data sets share.
 *
 * A change reaches storage first and memory second, so nothing is served that a crash could lose.
 * Names are never forgotten, because the numbers of a deleted name must not be given out again. */
#pragma once

#include "api/registry/storage.h"

#include <pthread.h>

/* How a catalog handles what it holds. */
typedef struct {
    hg_shelf shelf;
    const char *noun;
    const char *listing; /* the route that lists them */
    hg_code not_found;
    void (*retain)(void *object);
    void (*release)(void *object);
    void *(*open)(const hg_ctx *ctx, hg_tensors *tensors);
    /* Tells an object what it is called, before anyone else can see it. May be NULL. */
    void (*label)(void *object, const char *name, uint64_t number);
} hg_catalog_kind;

typedef struct {
    uint64_t number;
    void *object;
    uint64_t stamp; /* of the record that it was loaded from */
    bool listed;    /* during a load: storage still has it */
} hg_version;

typedef struct {
    char name[HG_NAME_SIZE];
    hg_buffer versions; /* of hg_version, rising */
    uint64_t served;    /* 0 when there are none */

    uint64_t last;    /* the highest number ever given out */
    uint64_t deleted; /* the number on its DELETED record, or 0 */
    struct {
        uint64_t number, target;
    } serves;    /* its SERVES record, or zeros */
    bool listed; /* during a load: storage still has the name */

    struct {
        uint64_t requests, failures;
        double seconds;
    } usage;
} hg_entry;

typedef struct {
    const hg_catalog_kind *kind;
    hg_storage *storage; /* or NULL */
    size_t keep;

    /* Changes take turns under `writing`, which is held across the disk, and take `lock` as well
     * for the moment that they alter memory. Reading needs either. `usage` is under `lock`. */
    pthread_mutex_t writing;
    pthread_mutex_t lock;
    hg_buffer entries; /* of hg_entry *, by name */
    hg_arena arena;
} hg_catalog;

void hg_catalog_init(hg_catalog *catalog, const hg_catalog_kind *kind, hg_storage *storage,
                     size_t keep);
void hg_catalog_free(hg_catalog *catalog);

/* The functions down to the next gap need a lock to be held. */
hg_entry **hg_catalog_entries(const hg_catalog *catalog, size_t *count);
hg_version *hg_entry_versions(const hg_entry *entry, size_t *count);
/* NULL if the name has no versions. */
hg_entry *hg_catalog_find(const hg_catalog *catalog, const char *name);
/* The same, but that fails the task. */
hg_entry *hg_catalog_require(const hg_ctx *ctx, const hg_catalog *catalog, const char *name);
/* A version, or with 0 the served one, held until the arena is freed. `entry` may be NULL. */
void *hg_catalog_hold(const hg_ctx *ctx, hg_arena *arena, const hg_catalog *catalog,
                      const hg_entry *entry, uint64_t number);
/* The name's entry, made if need be, with room for one more version. This needs both locks. */
hg_entry *hg_catalog_prepare(const hg_ctx *ctx, hg_catalog *catalog, const char *name);

/* `tensors` are the object's. The catalog takes a reference of its own. */
bool hg_catalog_add(const hg_ctx *ctx, hg_catalog *catalog, const char *name, void *object,
                    const hg_tensors *tensors);
/* Serves `number`, or with 0 the version before the served one, and holds it. */
void *hg_catalog_serve(const hg_ctx *ctx, hg_arena *arena, hg_catalog *catalog, const char *name,
                       uint64_t number);
bool hg_catalog_delete(const hg_ctx *ctx, hg_catalog *catalog, const char *name);

/* Makes the catalogs, one for each shelf, hold what the records say. It reorders them. */
bool hg_catalog_load(const hg_ctx *ctx, hg_catalog catalogs[HG_SHELVES], hg_record *records,
                     size_t count);
