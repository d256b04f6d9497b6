/* From the records that storage holds, however a crash left them, to the catalogs. */
#include "api/catalog.h"

#include <stdlib.h>
#include <string.h>

/* Highest numbers first, so that the first marker of a name is the one that counts. */
static int newest_first(const void *first, const void *second) {
    const hg_record *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->number < b->number) - (a->number > b->number);
}

static bool note_record(const hg_ctx *ctx, hg_catalog *catalog, const hg_record *record) {
    hg_entry *entry = hg_catalog_prepare(ctx, catalog, record->name);
    if (!entry) {
        return false;
    }
    entry->last = hg_max(entry->last, record->number);
    if (record->kind == HG_RECORD_VERSION) {
        entry->served = entry->served ? entry->served : record->number;
    } else if (record->kind == HG_RECORD_DELETED && !entry->deleted) {
        entry->deleted = record->number;
    } else if (record->kind == HG_RECORD_SERVES && !entry->serves.number) {
        entry->serves.number = record->number;
        entry->serves.target = record->target;
    } else {
        catalog->storage->remove(catalog->storage, record);
    }
    return true;
}

/* While restoring, `served` is the highest version that storage has, sound or not. */
static uint64_t wanted_version(const hg_entry *entry) {
    bool rolled_back =
        entry->serves.number >= entry->served && entry->serves.target > entry->deleted;
    return rolled_back ? entry->serves.target : entry->served;
}

static void insert_version(hg_entry *entry, hg_version version) {
    size_t at;
    hg_version *versions = hg_entry_versions(entry, &at);
    for (; at > 0 && versions[at - 1].number > version.number; at--) {
        versions[at] = versions[at - 1];
    }
    versions[at] = version;
    entry->versions.size += sizeof version;
}

/* Even a deleted version is read before it is removed, so that a damaged file never is. */
static void load_version(const hg_ctx *ctx, hg_catalog *catalog, hg_entry *entry,
                         const hg_record *record) {
    hg_storage *storage = catalog->storage;
    hg_task task;
    hg_ctx attempt = hg_attempt(ctx, &task);
    hg_tensors tensors = {0};
    void *object = NULL;
    if (storage->read(&attempt, storage, record, &tensors)) {
        object = catalog->kind->open(&attempt, &tensors);
    } else {
        hg_tensors_free(&tensors);
    }
    if (!object) {
        storage->report(storage, record, &task.error);
    } else if (record->number <= entry->deleted) {
        catalog->kind->release(object);
        storage->remove(storage, record);
    } else {
        if (catalog->kind->label) {
            catalog->kind->label(object, entry->name, record->number);
        }
        insert_version(entry, (hg_version){record->number, object});
    }
}

/* The wanted version if it loaded, else the nearest before it, else the nearest after. */
static void choose_served(hg_entry *entry) {
    uint64_t wanted = wanted_version(entry);
    size_t count;
    const hg_version *versions = hg_entry_versions(entry, &count);
    entry->served = 0;
    for (size_t i = 0; i < count && (i == 0 || versions[i].number <= wanted); i++) {
        entry->served = versions[i].number;
    }
}

bool hg_catalog_restore(const hg_ctx *ctx, hg_catalog catalogs[HG_SHELVES], hg_record *records,
                        size_t count) {
    if (count > 0) {
        qsort(records, count, sizeof *records, newest_first);
    }
    for (size_t i = 0; i < count; i++) {
        if (!note_record(ctx, &catalogs[records[i].shelf], &records[i])) {
            return false;
        }
    }
    /* What will be served has the first claim on memory. */
    for (int older = 0; older <= 1; older++) {
        for (const hg_record *record = records; record < records + count; record++) {
            hg_catalog *catalog = &catalogs[record->shelf];
            hg_entry *entry = hg_catalog_prepare(ctx, catalog, record->name);
            if (!entry) {
                return false;
            }
            if (record->kind == HG_RECORD_VERSION &&
                older == (record->number != wanted_version(entry))) {
                load_version(ctx, catalog, entry, record);
            }
        }
    }
    for (int shelf = 0; shelf < HG_SHELVES; shelf++) {
        size_t n_entries;
        hg_entry **entries = hg_catalog_entries(&catalogs[shelf], &n_entries);
        for (size_t i = 0; i < n_entries; i++) {
            choose_served(entries[i]);
        }
    }
    return true;
}
