#include "api/json.h"

#include "core/base/number.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <utf8proc.h>

void hg_json_release(void *json) {
    cJSON_Delete(json);
}

static void fail_allocation(const hg_ctx *ctx) {
    hg_fail(ctx, HG_E_OUT_OF_MEMORY, "The system refused memory for the reply. Try again.");
}

static cJSON *attach(const hg_ctx *ctx, cJSON *parent, const char *key, cJSON *item) {
    if (item && parent &&
        (key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item))) {
        return item;
    }
    cJSON_Delete(item);
    fail_allocation(ctx);
    return NULL;
}

cJSON *hg_json_root(const hg_ctx *ctx, hg_arena *arena) {
    cJSON *root = cJSON_CreateObject();
    if (!root) {
        fail_allocation(ctx);
    }
    return root && hg_arena_defer(ctx, arena, hg_json_release, root) ? root : NULL;
}

cJSON *hg_json_object(const hg_ctx *ctx, cJSON *parent, const char *key) {
    return attach(ctx, parent, key, cJSON_CreateObject());
}

cJSON *hg_json_array(const hg_ctx *ctx, cJSON *parent, const char *key) {
    return attach(ctx, parent, key, cJSON_CreateArray());
}

void hg_json_raw(const hg_ctx *ctx, cJSON *parent, const char *key, const char *json) {
    attach(ctx, parent, key, cJSON_CreateRaw(json));
}

bool hg_json_write_text(const hg_ctx *ctx, hg_buffer *out, const char *text) {
    const char *end = text + strlen(text);
    const char *plain = text;
    hg_buffer_text(ctx, out, "\"");
    while (text < end) {
        utf8proc_int32_t code;
        utf8proc_ssize_t width =
            utf8proc_iterate((const utf8proc_uint8_t *)text, end - text, &code);
        if (width > 0 && code >= ' ' && code != '"' && code != '\\') {
            text += width;
            continue;
        }
        hg_buffer_append(ctx, out, plain, (size_t)(text - plain));
        if (width > 0 && code >= ' ') {
            hg_buffer_printf(ctx, out, "\\%c", code);
        } else {
            hg_buffer_printf(ctx, out, "\\u%04x", width > 0 ? (unsigned)code : 0xfffdU);
        }
        plain = ++text;
    }
    hg_buffer_append(ctx, out, plain, (size_t)(text - plain));
    return hg_buffer_text(ctx, out, "\"") && hg_ok(ctx);
}

void hg_json_text(const hg_ctx *ctx, cJSON *parent, const char *key, const char *text) {
    HG_SCRATCH_BUFFER(json);
    if (!text || hg_json_write_text(ctx, &json, text)) {
        hg_json_raw(ctx, parent, key, text ? json.data : "null");
    }
}

void hg_json_texts(const hg_ctx *ctx, cJSON *parent, const char *key, const char *const *texts,
                   size_t count) {
    HG_SCRATCH_BUFFER(json);
    hg_buffer_text(ctx, &json, "[");
    for (size_t i = 0; i < count; i++) {
        hg_buffer_text(ctx, &json, i ? "," : "");
        hg_json_write_text(ctx, &json, texts[i]);
    }
    if (hg_buffer_text(ctx, &json, "]")) {
        hg_json_raw(ctx, parent, key, json.data);
    }
}

static size_t format_number(double value, char text[HG_NUMBER_SIZE]) {
    return isfinite(value) ? hg_format_number(value, text) : (size_t)(stpcpy(text, "null") - text);
}

bool hg_json_write_number(const hg_ctx *ctx, hg_buffer *out, double value) {
    char text[HG_NUMBER_SIZE];
    return hg_buffer_append(ctx, out, text, format_number(value, text));
}

void hg_json_number(const hg_ctx *ctx, cJSON *parent, const char *key, double value) {
    char text[HG_NUMBER_SIZE];
    format_number(value, text);
    hg_json_raw(ctx, parent, key, text);
}

void hg_json_boolean(const hg_ctx *ctx, cJSON *parent, const char *key, bool value) {
    attach(ctx, parent, key, cJSON_CreateBool(value));
}

void hg_json_time(const hg_ctx *ctx, cJSON *parent, const char *key, double seconds) {
    time_t whole = (time_t)seconds;
    struct tm parts;
    char text[64];
    bool valid =
        gmtime_r(&whole, &parts) && strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    hg_json_text(ctx, parent, key, valid ? text : NULL);
}

void hg_json_warnings(const hg_ctx *ctx, cJSON *parent, const hg_warnings *warnings) {
    cJSON *list = hg_json_array(ctx, parent, "warnings");
    for (const hg_warning *warning = warnings->first; warning; warning = warning->next) {
        cJSON *entry = hg_json_object(ctx, list, NULL);
        hg_json_text(ctx, entry, "code", warning->code);
        hg_json_text(ctx, entry, "detail", warning->detail);
    }
}

void hg_json_buffer(const hg_ctx *ctx, hg_arena *arena, cJSON *parent, const char *key,
                    hg_buffer *json) {
    const char *text = hg_buffer_keep(ctx, json, arena);
    cJSON *item = text ? attach(ctx, parent, key, cJSON_CreateStringReference(text)) : NULL;
    if (item) {
        item->type = cJSON_Raw | cJSON_IsReference;
    }
}

/* Lists are written with a comma after every element; this turns the last into the bracket. */
static void close_list(const hg_ctx *ctx, hg_buffer *out) {
    if (out->size > 0 && out->data[out->size - 1] == ',') {
        out->size--;
    }
    hg_buffer_text(ctx, out, "]");
}

static void write_element(const hg_ctx *ctx, hg_buffer *out, double value) {
    if (out->capacity - out->size > HG_NUMBER_SIZE ||
        hg_buffer_reserve(ctx, out, HG_NUMBER_SIZE + 1)) {
        out->size += format_number(value, out->data + out->size);
        out->data[out->size++] = ',';
    }
}

static void write_vector(const hg_ctx *ctx, hg_buffer *out, const double *values, size_t count) {
    hg_buffer_text(ctx, out, "[");
    for (size_t i = 0; i < count && hg_ok(ctx); i++) {
        write_element(ctx, out, values[i]);
    }
    close_list(ctx, out);
}

void hg_json_vector(const hg_ctx *ctx, hg_arena *arena, cJSON *parent, const char *key,
                    const double *values, size_t count) {
    hg_buffer json = {0};
    write_vector(ctx, &json, values, count);
    hg_json_buffer(ctx, arena, parent, key, &json);
}

void hg_json_indices(const hg_ctx *ctx, hg_arena *arena, cJSON *parent, const char *key,
                     const uint32_t *values, size_t count) {
    hg_buffer json = {0};
    hg_buffer_text(ctx, &json, "[");
    for (size_t i = 0; i < count && hg_ok(ctx); i++) {
        write_element(ctx, &json, values[i]);
    }
    close_list(ctx, &json);
    hg_json_buffer(ctx, arena, parent, key, &json);
}

static void add_sparse(const hg_ctx *ctx, hg_arena *arena, cJSON *object, const hg_matrix *matrix) {
    hg_json_vector(ctx, arena, object, "shape",
                   (double[]){(double)matrix->rows, (double)matrix->cols}, 2);
    uint64_t first = matrix->starts[0];
    hg_buffer starts = {0};
    hg_buffer_text(ctx, &starts, "[");
    for (size_t i = 0; i <= matrix->rows; i++) {
        write_element(ctx, &starts, (double)(matrix->starts[i] - first));
    }
    close_list(ctx, &starts);
    hg_json_buffer(ctx, arena, object, "indptr", &starts);
    hg_json_indices(ctx, arena, object, "indices", matrix->columns + first,
                    hg_matrix_stored(matrix));
    hg_json_vector(ctx, arena, object, "data", matrix->values + first, hg_matrix_stored(matrix));
}

void hg_json_matrix(const hg_ctx *ctx, hg_arena *arena, cJSON *parent, const char *key,
                    const hg_matrix *matrix) {
    if (hg_is_sparse(matrix)) {
        add_sparse(ctx, arena, hg_json_object(ctx, parent, key), matrix);
        return;
    }
    hg_buffer json = {0};
    hg_buffer_text(ctx, &json, "[");
    for (size_t i = 0; i < matrix->rows && hg_ok(ctx); i++) {
        write_vector(ctx, &json, matrix->values + i * matrix->cols, matrix->cols);
        hg_buffer_text(ctx, &json, ",");
    }
    close_list(ctx, &json);
    hg_json_buffer(ctx, arena, parent, key, &json);
}

void hg_json_labels(const hg_ctx *ctx, hg_arena *arena, cJSON *parent, const char *key,
                    const hg_classes *classes, const int32_t *picks, size_t count) {
    hg_buffer json = {0};
    hg_buffer_text(ctx, &json, "[");
    for (size_t i = 0; i < count && hg_ok(ctx); i++) {
        const char *label = classes->text[picks ? (size_t)picks[i] : i];
        if (classes->type == HG_LABEL_STRING) {
            hg_json_write_text(ctx, &json, label);
        } else {
            hg_buffer_text(ctx, &json, label);
        }
        hg_buffer_text(ctx, &json, ",");
    }
    close_list(ctx, &json);
    hg_json_buffer(ctx, arena, parent, key, &json);
}

void hg_json_label(const hg_ctx *ctx, cJSON *parent, const char *key, const hg_classes *classes,
                   int32_t pick) {
    if (classes->type == HG_LABEL_STRING) {
        hg_json_text(ctx, parent, key, classes->text[pick]);
    } else {
        hg_json_raw(ctx, parent, key, classes->text[pick]);
    }
}

/* cJSON escapes a byte as six at worst, and wants a few spare at the end. */
static size_t printed_bound(const cJSON *json) {
    size_t bound = HG_NUMBER_SIZE + (json->string ? 6 * strlen(json->string) : 0);
    if (json->valuestring) {
        bound += (cJSON_IsRaw(json) ? 1 : 6) * strlen(json->valuestring);
    }
    for (const cJSON *child = json->child; child; child = child->next) {
        bound += printed_bound(child);
    }
    return bound;
}

bool hg_json_print(const hg_ctx *ctx, const cJSON *json, hg_buffer *out) {
    if (!json || !hg_ok(ctx)) {
        return false;
    }
    size_t bound = printed_bound(json);
    if (bound > INT_MAX) {
        return hg_fail(ctx, HG_E_LIMIT_EXCEEDED,
                       "The reply would be over 2 GiB of JSON. Ask for fewer rows at a time.");
    }
    if (!hg_buffer_reserve(ctx, out, bound)) {
        return false;
    }
    if (!cJSON_PrintPreallocated((cJSON *)json, out->data + out->size, (int)bound, false)) {
        return hg_fail(ctx, HG_E_INTERNAL, "The reply could not be written as JSON.");
    }
    out->size += strlen(out->data + out->size);
    return true;
}
