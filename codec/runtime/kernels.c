/* Chooses the kernels. */
#include "kernel_parts.h"

#if defined(PLW_HAS_NEON)
const plw_kernels *plw_kernels_in_use = &plw_kernels_neon;
#else
const plw_kernels *plw_kernels_in_use = &plw_kernels_portable;
#endif

#if defined(PLW_HAS_AVX2)
static bool runs_avx2(void) {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}
#endif

#if defined(PLW_HAS_AVX512)
/* Asking for VBMI2 also leaves out the early processors that slow down for 64-byte vectors. */
static bool runs_avx512(void) {
    return runs_avx2() && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vbmi2");
}
#endif

const plw_kernels *plw_kernels_available(size_t index) {
#if defined(PLW_HAS_AVX2)
    if (index == 1 && runs_avx2())
        return &plw_kernels_avx2;
#endif
#if defined(PLW_HAS_AVX512)
    if (index == 2 && runs_avx512())
        return &plw_kernels_avx512;
#endif
#if defined(PLW_HAS_NEON)
    if (index == 1)
        return &plw_kernels_neon;
#endif
    return index == 0 ? &plw_kernels_portable : NULL;
}

#if defined(PLW_HAS_AVX2)
/* Before main, so that no thread races it. Whatever runs earlier gets the portable ones. */
__attribute__((constructor)) static void choose(void) {
    for (size_t i = 1; plw_kernels_available(i); i++)
        plw_kernels_in_use = plw_kernels_available(i);
}
#endif
