#include "server/store.h"

#include "api/formats/model_file.h"
#include "server/log.h"
#include "server/record_name.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The disk starts on each piece while the next is being copied. */
enum { WRITE_PIECE = 2 << 20 };

static const char *const folder_names[HG_SHELVES] = {"models", "datasets"};

struct hg_store {
    hg_storage storage; /* first, so that it leads back here */
    const char *path;
    bool read_only;
    int lock;
    int folders[HG_SHELVES]; /* -1 if a read-only directory has none */
    _Atomic uint64_t drafts;
    size_t skipped;
};

static hg_store *store_of(hg_storage *storage) {
    return (hg_store *)storage;
}

/* Fails with errno. */
static bool fail_to_change(const hg_ctx *ctx, const char *action) {
    bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return hg_fail(ctx, full ? HG_E_DISK_FULL : HG_E_STORAGE_FAILED,
                   "%s in the data directory failed (%s), so nothing has changed. %s", action,
                   strerror(errno),
                   full ? "Free some space, or delete models or data sets, and try again."
                        : "Check the disk and the directory's permissions, and try again.");
}

static bool write_image(const hg_ctx *ctx, int file, hg_file_image image) {
    struct iovec *run = image.runs, *end = run + image.count;
    for (off_t offset = 0; run < end && hg_ok(ctx);) {
        struct iovec piece[64];
        int count = 0;
        size_t room = WRITE_PIECE;
        for (; run + count < end && count < (int)HG_COUNT(piece) && room > 0; count++) {
            piece[count] = (struct iovec){run[count].iov_base, hg_min(run[count].iov_len, room)};
            room -= piece[count].iov_len;
        }
        ssize_t written = writev(file, piece, count);
        if (written < 0 && errno != EINTR) {
            return fail_to_change(ctx, "Writing a file");
        }
        if (written > 0 && room == 0) {
            sync_file_range(file, offset, written, SYNC_FILE_RANGE_WRITE);
        }
        while (written > 0) {
            size_t taken = hg_min((size_t)written, run->iov_len);
            run->iov_base = (char *)run->iov_base + taken;
            run->iov_len -= taken;
            run += run->iov_len == 0;
            written -= (ssize_t)taken;
            offset += (off_t)taken;
        }
    }
    return hg_ok(ctx);
}

static int create_file(const hg_ctx *ctx, int folder, const hg_record *record) {
    int file =
        openat(folder, hg_record_name(record).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) {
        fail_to_change(ctx, "Creating a file");
    }
    return file;
}

static void remove_record(hg_storage *storage, const hg_record *record) {
    hg_store *store = store_of(storage);
    hg_file_name name = hg_record_name(record);
    if (!store->read_only && unlinkat(store->folders[record->shelf], name.text, 0) != 0 &&
        errno != ENOENT) {
        hg_log(HG_LOG_WARNING, "%s/%s/%s is no longer needed, but cannot be removed: %s.",
               store->path, folder_names[record->shelf], name.text, strerror(errno));
    }
}

static bool write_draft(const hg_ctx *ctx, hg_storage *storage, const hg_tensors *tensors,
                        hg_record *draft) {
    hg_store *store = store_of(storage);
    HG_SCRATCH(scratch);
    hg_file_image image;
    if (!hg_model_file_write(ctx, &scratch, draft->shelf, tensors, &image)) {
        return false;
    }
    draft->kind = HG_RECORD_DRAFT;
    draft->number = atomic_fetch_add(&store->drafts, 1) + 1;
    int file = create_file(ctx, store->folders[draft->shelf], draft);
    if (file < 0) {
        return false;
    }
    bool written = write_image(ctx, file, image) &&
                   (fdatasync(file) == 0 || fail_to_change(ctx, "Syncing a file"));
    if (close(file) != 0 && written) {
        written = fail_to_change(ctx, "Closing a file");
    }
    if (!written) {
        remove_record(storage, draft);
    }
    return written;
}

static bool move_record(const hg_ctx *ctx, hg_storage *storage, const hg_record *from,
                        const hg_record *to) {
    int folder = store_of(storage)->folders[to->shelf];
    hg_file_name old_name = hg_record_name(from ? from : to), new_name = hg_record_name(to);
    if (!from) {
        int file = create_file(ctx, folder, to);
        if (file < 0) {
            return false;
        }
        close(file);
    } else if (renameat(folder, old_name.text, folder, new_name.text) != 0) {
        /* A marker is empty, so one that somebody has cleared away can be made anew. */
        return errno == ENOENT && from->kind != HG_RECORD_DRAFT
                   ? move_record(ctx, storage, NULL, to)
                   : fail_to_change(ctx, "Renaming a file");
    }
    if (fsync(folder) == 0) {
        return true;
    }
    fail_to_change(ctx, "Syncing a folder");
    if (from) {
        renameat(folder, new_name.text, folder, old_name.text);
    } else {
        remove_record(storage, to);
    }
    fsync(folder);
    return false;
}

static bool fail_to_read(const hg_ctx *ctx, const char *reason) {
    return hg_fail(ctx, HG_E_STORAGE_FAILED, "The file cannot be read: %s.", reason);
}

static bool read_at(const hg_ctx *ctx, const hg_file_source *source, size_t offset, void *into,
                    size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t got = pread(*(const int *)source->handle, (char *)into + done, count - done,
                            (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR)) {
            return fail_to_read(ctx, got ? strerror(errno) : "it has become shorter");
        }
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

static bool read_record(const hg_ctx *ctx, hg_storage *storage, const hg_record *record,
                        hg_tensors *tensors) {
    /* Not blocking, in case it is a pipe. */
    int file = openat(store_of(storage)->folders[record->shelf], hg_record_name(record).text,
                      O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        return fail_to_read(ctx, strerror(errno));
    }
    struct stat status;
    bool read =
        fstat(file, &status) == 0
            ? hg_model_file_read(ctx, record->shelf,
                                 &(hg_file_source){(size_t)status.st_size, read_at, &file}, tensors)
            : fail_to_read(ctx, strerror(errno));
    close(file);
    return read;
}

static void report_record(hg_storage *storage, const hg_record *record, const hg_error *error) {
    hg_store *store = store_of(storage);
    store->skipped++;
    hg_log(HG_LOG_WARNING, "%s/%s/%s is skipped, and left as it is. %s", store->path,
           folder_names[record->shelf], hg_record_name(record).text, error->detail);
}

static int open_folder(int parent, const char *path) {
    return openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Makes the folder durably if it is missing, and likewise those above it. Returns -1 with errno. */
static int make_folder(int base, const char *path, mode_t mode) {
    int folder = open_folder(base, path);
    if (folder >= 0 || errno != ENOENT) {
        return folder;
    }
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *above = dirname(copy);
    int parent = strcmp(above, path) == 0 ? -1 : make_folder(base, above, mode);
    if (parent < 0) {
        return -1;
    }
    bool made = (mkdirat(base, path, mode) == 0 || errno == EEXIST) && fsync(parent) == 0;
    int failure = errno;
    close(parent);
    errno = failure;
    return made ? open_folder(base, path) : -1;
}

static bool fail_to_open(const hg_ctx *ctx, const hg_store *store) {
    return hg_fail(ctx, HG_E_STORAGE_FAILED,
                   "The data directory %s cannot be used: %s. Choose another with --data-dir%s.",
                   store->path, strerror(errno),
                   store->read_only ? "" : ", or give --read-only to serve what is in it");
}

/* The kernel drops the lock however the process ends, so none is ever stale. */
static bool take_lock(const hg_ctx *ctx, hg_store *store, int root) {
    store->lock = openat(root, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (store->lock >= 0 && flock(store->lock, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    return errno != EWOULDBLOCK
               ? fail_to_open(ctx, store)
               : hg_fail(ctx, HG_E_STORAGE_FAILED,
                         "The data directory %s is locked: another hinged is writing to it. Stop "
                         "that one, choose another --data-dir, or give --read-only.",
                         store->path);
}

static bool list_folder(const hg_ctx *ctx, hg_store *store, hg_shelf shelf, hg_buffer *records) {
    struct dirent **names;
    int count = scandirat(store->folders[shelf], ".", &names, NULL, NULL);
    if (count < 0) {
        return fail_to_open(ctx, store);
    }
    for (int i = 0; i < count; i++) {
        const char *name = names[i]->d_name;
        hg_record record = {.shelf = shelf};
        if (!hg_record_parse(name, &record)) {
            if (*name != '.') {
                hg_log(
                    HG_LOG_WARNING,
                    "%s/%s/%s is ignored, as hinged did not name it. PUT loads an exported file.",
                    store->path, folder_names[shelf], name);
            }
        } else if (record.kind == HG_RECORD_DRAFT) {
            remove_record(&store->storage, &record);
        } else {
            hg_buffer_append(ctx, records, &record, sizeof record);
        }
        free(names[i]);
    }
    free(names);
    return hg_ok(ctx);
}

static bool open_shelf(const hg_ctx *ctx, hg_store *store, int root, hg_shelf shelf,
                       hg_buffer *records) {
    const char *name = folder_names[shelf];
    store->folders[shelf] =
        store->read_only ? open_folder(root, name) : make_folder(root, name, 0777);
    if (store->folders[shelf] < 0) {
        return (store->read_only && errno == ENOENT) || fail_to_open(ctx, store);
    }
    /* A writer that was killed may have left a change that a power cut could still undo. */
    return (store->read_only || fsync(store->folders[shelf]) == 0 || fail_to_open(ctx, store)) &&
           list_folder(ctx, store, shelf, records);
}

hg_store *hg_store_open(const hg_ctx *ctx, const char *path, bool read_only, hg_buffer *records) {
    hg_store *store = malloc(sizeof *store);
    if (!store) {
        hg_fail(ctx, HG_E_OUT_OF_MEMORY, "There is no memory to open the data directory.");
        return NULL;
    }
    *store =
        (hg_store){.storage = {write_draft, read_record, move_record, remove_record, report_record},
                   .path = path,
                   .read_only = read_only,
                   .lock = -1,
                   .folders = {-1, -1}};
    int root = read_only ? open_folder(AT_FDCWD, path) : make_folder(AT_FDCWD, path, 0700);
    bool opened = (root >= 0 || fail_to_open(ctx, store)) &&
                  (read_only || take_lock(ctx, store, root)) &&
                  open_shelf(ctx, store, root, HG_SHELF_MODELS, records) &&
                  open_shelf(ctx, store, root, HG_SHELF_DATASETS, records);
    if (root >= 0) {
        close(root);
    }
    if (!opened) {
        hg_store_close(store);
        return NULL;
    }
    return store;
}

void hg_store_close(hg_store *store) {
    if (!store) {
        return;
    }
    const int files[] = {store->folders[HG_SHELF_MODELS], store->folders[HG_SHELF_DATASETS],
                         store->lock};
    for (size_t i = 0; i < HG_COUNT(files); i++) {
        if (files[i] >= 0) {
            close(files[i]);
        }
    }
    free(store);
}

hg_storage *hg_store_storage(hg_store *store) {
    return &store->storage;
}

size_t hg_store_skipped(const hg_store *store) {
    return store->skipped;
}
