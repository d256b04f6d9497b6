/* The data directory. Each record is a file in models/ or datasets/, and all but a version's
 * contents is in its name:
 *
 *     wine@3.safetensors    version 3
 *     wine@3.serves-2       version 2 is served, until there is one above 3
 *     wine@3.deleted        the versions up to 3 are deleted
 *     .draft-7              being written
 *
 * So one listing is the whole state, no file ever changes, and a delete needs no free space. */
#pragma once

#include "api/storage.h"

typedef struct hg_store hg_store;

/* Appends the records that are there to `records`. Unless it is read-only, the store makes the
 * directory if need be, and locks it against other writers. */
hg_store *hg_store_open(const hg_ctx *ctx, const char *path, bool read_only, hg_buffer *records);
void hg_store_close(hg_store *store);

hg_storage *hg_store_storage(hg_store *store);
/* How many versions were reported as unfit to serve. */
size_t hg_store_skipped(const hg_store *store);
