#include "core/simd/simd.h"

#ifdef __x86_64__
#include "core/simd/routines.h"

const hg_simd hg_simd_avx2 = {.name = "avx2", ROUTINES};
#endif
