#include "core/linear/product_routines.h"

const hg_products hg_products_portable = PRODUCT_ROUTINES;

const hg_products *hg_products_best(void) {
#ifdef __x86_64__
    if (hg_simd_best() == &hg_simd_avx2) {
        return &hg_products_avx2;
    }
#endif
    return &hg_products_portable;
}
