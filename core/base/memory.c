#include "core/base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SMALL_BLOCK = 1024, HUGE_BLOCK = 4 << 20, MEBIBYTE = 1 << 20 };

/* The head of every allocation, so that freeing needs no context. */
typedef struct hg_block {
    alignas(max_align_t) struct hg_block *next;
    hg_budget *budget;
    size_t bytes;
    void (*release)(void *);
    void *object;
} hg_block;

/* Far beyond any machine, and low enough that sums of sizes cannot wrap. */
static const size_t LARGEST_BLOCK = SIZE_MAX / 8;

static bool charge(const hg_ctx *ctx, hg_budget *budget, size_t bytes) {
    if (bytes > LARGEST_BLOCK) {
        return hg_fail(ctx, HG_E_MEMORY_LIMIT,
                       "This needs more memory than can be addressed. Send fewer rows or columns.");
    }
    if (!budget) {
        return true;
    }
    size_t used = atomic_load(&budget->used);
    while (used + bytes <= budget->limit) {
        if (atomic_compare_exchange_weak(&budget->used, &used, used + bytes)) {
            return true;
        }
    }
    bool later = atomic_load(&budget->jobs) > 1 && bytes <= budget->limit;
    return hg_fail(ctx, later ? HG_E_OUT_OF_MEMORY : HG_E_MEMORY_LIMIT,
                   "This needs a further %zu MiB, but %zu of the %zu MiB that --memory-limit "
                   "allows are in use. %s",
                   hg_ceil_div(bytes, MEBIBYTE), used / MEBIBYTE, budget->limit / MEBIBYTE,
                   later ? "Try again when other jobs have finished."
                         : "Send less data, delete models or data sets, or raise the limit.");
}

bool hg_budget_charge(const hg_ctx *ctx, size_t bytes) {
    return charge(ctx, ctx->budget, bytes);
}

void hg_budget_refund(hg_budget *budget, size_t bytes) {
    if (budget) {
        atomic_fetch_sub(&budget->used, bytes);
    }
}

size_t hg_budget_spare(const hg_ctx *ctx) {
    return ctx->budget ? ctx->budget->limit - atomic_load(&ctx->budget->used) : LARGEST_BLOCK;
}

static void refuse(const hg_ctx *ctx, hg_budget *budget, size_t bytes) {
    hg_budget_refund(budget, bytes);
    hg_fail(ctx, HG_E_OUT_OF_MEMORY,
            "The system refused %zu bytes of memory. Try again, or lower --memory-limit to what "
            "the machine has.",
            bytes);
}

/* First touches of small pages otherwise cost more than filling a large array does. */
static void prefer_huge_pages(hg_block *block) {
    if (block->bytes >= HUGE_BLOCK) {
        size_t into_page = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
        madvise((char *)block - into_page, block->bytes + into_page, MADV_HUGEPAGE);
    }
}

static void link_block(hg_arena *arena, hg_block *block) {
    block->next = __atomic_load_n(&arena->blocks, __ATOMIC_ACQUIRE);
    while (!__atomic_compare_exchange_n(&arena->blocks, &block->next, block, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE)) {
    }
}

static hg_block *new_block(const hg_ctx *ctx, size_t bytes, bool zeroed) {
    if (!hg_budget_charge(ctx, bytes)) {
        return NULL;
    }
    hg_block *block = zeroed ? calloc(1, bytes) : malloc(bytes);
    if (!block) {
        refuse(ctx, ctx->budget, bytes);
        return NULL;
    }
    *block = (hg_block){.budget = ctx->budget, .bytes = bytes};
    prefer_huge_pages(block);
    return block;
}

static void free_block(hg_block *block) {
    hg_budget_refund(block->budget, block->bytes);
    free(block);
}

/* AddressSanitizer sees overruns only between blocks that were allocated apart. */
static void *take_room(hg_arena *arena, size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
    bytes = LARGEST_BLOCK;
#endif
    if (bytes >= arena->room_size) {
        return NULL;
    }
    size_t taken = hg_ceil_div(bytes, HG_ALIGNMENT) * HG_ALIGNMENT;
    size_t start = __atomic_fetch_add(&arena->room_used, taken, __ATOMIC_RELAXED);
    return start + taken <= arena->room_size ? arena->room + start : NULL;
}

static void *allocate(const hg_ctx *ctx, hg_arena *arena, size_t count, size_t size, bool zeroed) {
    size_t payload;
    if (__builtin_mul_overflow(count, size, &payload) || payload > LARGEST_BLOCK) {
        payload = LARGEST_BLOCK;
    }
    char *start = take_room(arena, payload);
    /* calloc() gets fresh pages zeroed for nothing, but passes by the thread's cache of blocks. */
    bool fresh = !start && zeroed && payload > SMALL_BLOCK;
    if (!start) {
        size_t slack = HG_ALIGNMENT - alignof(max_align_t);
        hg_block *block = new_block(ctx, sizeof *block + slack + payload, fresh);
        if (!block) {
            return NULL;
        }
        link_block(arena, block);
        start = (char *)(block + 1);
        start += -(uintptr_t)start & (HG_ALIGNMENT - 1);
    }
    return zeroed && !fresh ? memset(start, 0, payload) : start;
}

void *hg_alloc(const hg_ctx *ctx, hg_arena *arena, size_t count, size_t size) {
    return allocate(ctx, arena, count, size, true);
}

void *hg_alloc_raw(const hg_ctx *ctx, hg_arena *arena, size_t count, size_t size) {
    return allocate(ctx, arena, count, size, false);
}

void *hg_memdup(const hg_ctx *ctx, hg_arena *arena, const void *from, size_t count, size_t size) {
    void *copy = hg_alloc_raw(ctx, arena, count, size);
    if (copy && count) {
        memcpy(copy, from, count * size);
    }
    return copy;
}

static inline void gather(char *to, const char *from, size_t size, const uint32_t *picks,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * size, from + picks[i] * size, size);
    }
}

void *hg_gather(const hg_ctx *ctx, hg_arena *arena, const void *from, size_t size,
                const uint32_t *picks, size_t count) {
    char *copy = hg_alloc_raw(ctx, arena, count, size);
    if (!copy) {
        return NULL;
    }
    /* With a size that it knows, the compiler moves an element without a call. */
    if (size == sizeof(uint32_t)) {
        gather(copy, from, sizeof(uint32_t), picks, count);
    } else if (size == sizeof(double)) {
        gather(copy, from, sizeof(double), picks, count);
    } else {
        gather(copy, from, size, picks, count);
    }
    return copy;
}

char *hg_strndup(const hg_ctx *ctx, hg_arena *arena, const char *text, size_t length) {
    char *copy = HG_NEW(ctx, arena, char, length + 1);
    if (copy && length) {
        memcpy(copy, text, length);
    }
    return copy;
}

char *hg_strdup(const hg_ctx *ctx, hg_arena *arena, const char *text) {
    return hg_strndup(ctx, arena, text, strlen(text));
}

bool hg_arena_defer(const hg_ctx *ctx, hg_arena *arena, void (*release)(void *), void *object) {
    hg_block *block = new_block(ctx, sizeof *block, false);
    if (!block) {
        release(object);
        return false;
    }
    block->release = release;
    block->object = object;
    link_block(arena, block);
    return true;
}

size_t hg_arena_bytes(const hg_arena *arena) {
    size_t bytes = 0;
    for (const hg_block *block = __atomic_load_n(&arena->blocks, __ATOMIC_ACQUIRE); block;
         block = block->next) {
        bytes += block->bytes;
    }
    return bytes;
}

void hg_arena_free(hg_arena *arena) {
    hg_block *block = __atomic_exchange_n(&arena->blocks, NULL, __ATOMIC_ACQ_REL);
    while (block) {
        hg_block *next = block->next;
        if (block->release) {
            block->release(block->object);
        }
        free_block(block);
        block = next;
    }
}

static hg_block *buffer_block(const hg_buffer *buffer) {
    return (hg_block *)(void *)buffer->data - 1;
}

static bool resize(const hg_ctx *ctx, hg_buffer *buffer, size_t capacity) {
    size_t bytes = sizeof(hg_block) + capacity + 1;
    hg_block *block = NULL;
    if (buffer->data) {
        hg_block old = *buffer_block(buffer);
        size_t growth = bytes > old.bytes ? bytes - old.bytes : 0;
        if (!charge(ctx, old.budget, growth)) {
            return false;
        }
        block = realloc(buffer_block(buffer), bytes);
        if (!block) {
            refuse(ctx, old.budget, growth);
            return false;
        }
        hg_budget_refund(old.budget, old.bytes + growth - bytes);
        block->bytes = bytes;
        prefer_huge_pages(block);
    } else {
        block = new_block(ctx, bytes, false);
        if (!block) {
            return false;
        }
    }
    buffer->data = (char *)(block + 1);
    buffer->data[buffer->size] = '\0';
    buffer->capacity = capacity;
    return true;
}

bool hg_buffer_reserve(const hg_ctx *ctx, hg_buffer *buffer, size_t extra) {
    if (buffer->data && extra <= buffer->capacity - buffer->size) {
        return true;
    }
    size_t needed = buffer->size + hg_min(extra, LARGEST_BLOCK);
    return resize(ctx, buffer, hg_max(needed, buffer->capacity + buffer->capacity / 2));
}

bool hg_buffer_append(const hg_ctx *ctx, hg_buffer *buffer, const void *bytes, size_t count) {
    if (!hg_buffer_reserve(ctx, buffer, count)) {
        return false;
    }
    if (count) {
        memcpy(buffer->data + buffer->size, bytes, count);
    }
    buffer->size += count;
    buffer->data[buffer->size] = '\0';
    return true;
}

bool hg_buffer_text(const hg_ctx *ctx, hg_buffer *buffer, const char *text) {
    return hg_buffer_append(ctx, buffer, text, strlen(text));
}

static bool append_formatted(const hg_ctx *ctx, hg_buffer *buffer, const char *format,
                             va_list values) {
    va_list measured;
    va_copy(measured, values);
    size_t length = (size_t)vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (!hg_buffer_reserve(ctx, buffer, length)) {
        return false;
    }
    vsnprintf(buffer->data + buffer->size, length + 1, format, values);
    buffer->size += length;
    return true;
}

bool hg_buffer_printf(const hg_ctx *ctx, hg_buffer *buffer, const char *format, ...) {
    va_list values;
    va_start(values, format);
    bool written = append_formatted(ctx, buffer, format, values);
    va_end(values);
    return written;
}

char *hg_sprintf(const hg_ctx *ctx, hg_arena *arena, const char *format, ...) {
    hg_buffer text = {0};
    va_list values;
    va_start(values, format);
    bool written = append_formatted(ctx, &text, format, values);
    va_end(values);
    return written ? hg_buffer_keep(ctx, &text, arena) : NULL;
}

void *hg_buffer_keep(const hg_ctx *ctx, hg_buffer *buffer, hg_arena *arena) {
    if ((!buffer->data || buffer->capacity > buffer->size) && !resize(ctx, buffer, buffer->size)) {
        hg_buffer_free(buffer);
        return NULL;
    }
    char *data = buffer->data;
    data[buffer->size] = '\0';
    link_block(arena, buffer_block(buffer));
    *buffer = (hg_buffer){0};
    return data;
}

void hg_buffer_free(hg_buffer *buffer) {
    if (buffer->data) {
        free_block(buffer_block(buffer));
    }
    *buffer = (hg_buffer){0};
}
