#include "core/table/digits.h"

/* Long division to 62 bits or more, with any remainder kept in the lowest, so that turning the
 * quotient into a double is the only rounding. */
double hg_divide_exactly(uint64_t digits, size_t decimals) {
    if (digits == 0) {
        return 0;
    }
    int above = __builtin_clzll(digits);
    int below = __builtin_clzll(hg_powers_of_ten[decimals]);
    uint64_t divisor = hg_powers_of_ten[decimals] << below;
    unsigned __int128 dividend = (unsigned __int128)(digits << above) << 62;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= quotient * divisor != (uint64_t)dividend;

    uint64_t power_bits = (uint64_t)(1023 + below - above - 62) << 52;
    double power;
    memcpy(&power, &power_bits, sizeof power);
    return (double)(int64_t)quotient * power;
}
