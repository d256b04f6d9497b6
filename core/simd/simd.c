#include "core/simd/routines.h"

const hg_simd hg_simd_portable = {.name = "portable", ROUTINES};

const hg_simd *hg_simd_best(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return &hg_simd_avx2;
    }
#endif
    return &hg_simd_portable;
}
