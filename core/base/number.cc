/* The one C++ file: the C library reads doubles five times slower than fast_float does, and cannot
 * write the shortest form at all. */
#include "core/base/number.h"

#include <charconv>
#include <cmath>
#include <cstdint>
#include <fast_float/fast_float.h>

const char *hg_parse_number(const char *start, const char *end, double *value) {
    auto parsed = fast_float::from_chars(start, end, *value);
    return parsed.ec == std::errc::invalid_argument ? nullptr : parsed.ptr;
}

size_t hg_format_number(double value, char text[HG_NUMBER_SIZE]) {
    char *last = text + HG_NUMBER_SIZE - 1;
    bool whole = std::fabs(value) < 0x1p53 && value == std::trunc(value);
    bool minus_zero = value == 0 && std::signbit(value);
    char *end = whole && !minus_zero ? std::to_chars(text, last, static_cast<int64_t>(value)).ptr
                                     : std::to_chars(text, last, value).ptr;
    *end = '\0';
    return static_cast<size_t>(end - text);
}
