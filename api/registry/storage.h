/* Where the registry keeps what must outlast the process.
 *
 * The whole state is a set of records, and every change is one atomic move of one record. Whatever
 * else is then out of date is removed afterwards, and means nothing if a crash leaves it behind. */
#pragma once

#include "core/model/model.h"

typedef enum { HG_SHELF_MODELS, HG_SHELF_DATASETS, HG_SHELVES } hg_shelf;

typedef enum {
    HG_RECORD_VERSION, /* holds version `number` */
    HG_RECORD_SERVES,  /* until there is a version above `number`, `target` is the one served */
    HG_RECORD_DELETED, /* the versions up to `number` are deleted, and their numbers are spent */
    HG_RECORD_DRAFT,   /* holds what may become a version; it has a number but no name */
} hg_record_kind;

typedef struct {
    hg_shelf shelf;
    hg_record_kind kind;
    char name[HG_NAME_SIZE];
    uint64_t number;
    uint64_t target;
    uint64_t stamp;     /* differs if a record of this name and number has been replaced */
    char exported[256]; /* the file's name, if someone else gave it */
} hg_record;

/* Any thread may call these. Storage that is read-only has only `read` and `report`. */
typedef struct hg_storage hg_storage;
struct hg_storage {
    /* Writes the tensors durably. Given the draft's shelf, it fills in the rest. */
    bool (*write)(const hg_ctx *ctx, hg_storage *storage, const hg_tensors *tensors,
                  hg_record *draft);
    bool (*read)(const hg_ctx *ctx, hg_storage *storage, const hg_record *record,
                 hg_tensors *tensors);
    /* Durably, or else not at all. With no `from`, it makes an empty record. */
    bool (*move)(const hg_ctx *ctx, hg_storage *storage, const hg_record *from,
                 const hg_record *to);
    void (*remove)(hg_storage *storage, const hg_record *record);
    /* The same, without waiting for the record's space to come free. */
    void (*retire)(hg_storage *storage, const hg_record *record);
    /* Tells the operator of a version that is being left alone, because it cannot be served. */
    void (*report)(hg_storage *storage, const hg_record *record, const hg_error *error);
};
