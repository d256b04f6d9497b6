/* Bodies whose format must be told from their bytes, packed or in another charset. */
#include "tests/fuzz/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const types[] = {"", "text/plain; charset=windows-1252",
                                        "text/plain; charset=utf-16",
                                        "text/plain; charset=\"Shift_JIS\""};
    exercise_body(types[size ? data[0] % HG_COUNT(types) : 0], data, size);
    return 0;
}
