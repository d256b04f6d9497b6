#include "core/linear/products.h"

#ifdef __x86_64__
#include "core/linear/product_routines.h"

const hg_products hg_products_avx2 = PRODUCT_ROUTINES;
#endif
