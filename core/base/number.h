/* Doubles to and from decimal text: exact, fast and free of the locale. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { HG_NUMBER_SIZE = 32 };

/* Reads the longest number at `start`, as strtod would but with no leading space, "+" or hex.
 * Returns where it ends, or NULL if there is none. "1e999" gives infinity. */
const char *hg_parse_number(const char *start, const char *end, double *value);

/* The shortest text that reads back as `value`, with a NUL; whole numbers below 2^53 are written
 * out in digits. Returns its length. */
size_t hg_format_number(double value, char text[HG_NUMBER_SIZE]);

#ifdef __cplusplus
}
#endif
