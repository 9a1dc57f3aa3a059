/* Chooses the kernels. */
#include "kernel_parts.h"

#if defined(PLW_HAS_NEON)
const plw_kernels *plw_kernels_in_use = &plw_kernels_neon;
#else
const plw_kernels *plw_kernels_in_use = &plw_kernels_portable;
#endif

static const plw_kernels *vector_kernels(void) {
#if defined(PLW_HAS_AVX2)
    __builtin_cpu_init();
    bool runs = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
    return runs ? &plw_kernels_avx2 : NULL;
#elif defined(PLW_HAS_NEON)
    return &plw_kernels_neon;
#else
    return NULL;
#endif
}

const plw_kernels *plw_kernels_available(size_t index) {
    return index == 0 ? &plw_kernels_portable : index == 1 ? vector_kernels() : NULL;
}

#if defined(PLW_HAS_AVX2)
/* Before main, so that no thread races it. Whatever runs earlier gets the portable ones. */
__attribute__((constructor)) static void choose(void) {
    if (vector_kernels())
        plw_kernels_in_use = vector_kernels();
}
#endif
