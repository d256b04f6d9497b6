/* A stored data set whose tensors have been damaged. */
#include "tests/fuzz/exercise.h"

/* Four bytes make an edit: which tensor, what to do to it, where, and with what. */
static void tamper(hg_tensors *tensors, const uint8_t *edits, size_t size) {
    for (const uint8_t *edit = edits; edit + 4 <= edits + size; edit += 4) {
        hg_tensor *tensor = tensors->first;
        for (int skip = edit[0]; skip > 0; skip--) {
            tensor = tensor->next ? tensor->next : tensors->first;
        }
        size_t bytes = tensor->rows * tensor->cols * hg_dtype_size(tensor->dtype);
        switch (edit[1] % 8) {
        case 0:
            tensor->name = "lost";
            break;
        case 1:
            tensor->rows = hg_min(tensor->rows, edit[2]);
            break;
        case 2:
            tensor->cols = hg_min(tensor->cols, edit[2]);
            break;
        default:
            if (bytes > 0) {
                ((uint8_t *)tensor->data)[(edit[1] / 8 * 256 + edit[2]) % bytes] = edit[3];
            }
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    exercise_stored(data, size, tamper);
    return 0;
}
