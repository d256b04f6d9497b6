/* Model files, out and in. */
#include "api/describe.h"
#include "api/formats/model_file.h"
#include "api/handlers.h"
#include "api/registry.h"

#include <inttypes.h>
#include <string.h>

enum { FORMAT_HINGED, FORMAT_LIBSVM };

static bool read_format(hg_call *call, int fallback) {
    int format = hg_arg_word(&call->args, "format", HG_WORDS("hinged", "libsvm"), fallback);
    return hg_args_finish(&call->args) &&
           (format == FORMAT_HINGED ||
            hg_fail_at(&call->ctx, HG_E_NOT_SUPPORTED, (hg_place){.option = "format"},
                       "This release neither reads nor writes LIBSVM's model files, only its own "
                       "(format=hinged). It can fit a model from data in LIBSVM's format."));
}

void hg_handle_export(hg_call *call) {
    const hg_ctx *ctx = &call->ctx;
    const hg_model *model = hg_call_model(call);
    hg_file_image image;
    if (!model || !read_format(call, FORMAT_HINGED) ||
        !hg_model_file_write(ctx, &call->arena, HG_SHELF_MODELS, &model->tensors, &image) ||
        !hg_buffer_reserve(ctx, &call->response.body, image.size)) {
        return;
    }
    for (size_t i = 0; i < image.count; i++) {
        hg_buffer_append(ctx, &call->response.body, image.runs[i].iov_base, image.runs[i].iov_len);
    }
    hg_reply_header(call, "Content-Disposition",
                    hg_sprintf(ctx, &call->arena,
                               "attachment; filename=\"%s@%" PRIu64 ".safetensors\"", model->name,
                               model->version));
    hg_reply_header(call, "Hinged-Version",
                    hg_sprintf(ctx, &call->arena, "%" PRIu64, model->version));
    hg_reply_body(call, "application/octet-stream");
}

static hg_model *read_model(hg_call *call) {
    hg_buffer *body = &call->request.body;
    hg_file_source source = hg_memory_source(body->data, body->size);
    hg_tensors tensors = {0};
    if (!hg_model_file_read(&call->ctx, HG_SHELF_MODELS, &source, &tensors)) {
        hg_tensors_free(&tensors);
        return NULL;
    }
    hg_buffer_free(body);
    return hg_model_open(&call->ctx, &tensors);
}

void hg_handle_import(hg_call *call) {
    static const char libsvm_start[] = "svm_type ";
    const hg_buffer *body = &call->request.body;
    bool is_libsvm = body->size > 0 && strncmp(body->data, libsvm_start, strlen(libsvm_start)) == 0;
    hg_model *model =
        read_format(call, is_libsvm ? FORMAT_LIBSVM : FORMAT_HINGED) ? read_model(call) : NULL;
    if (!model) {
        return;
    }
    if (hg_registry_publish(&call->ctx, call->service->registry, call->name, model)) {
        hg_reply_model(call, model);
    }
    hg_model_release(model);
}
