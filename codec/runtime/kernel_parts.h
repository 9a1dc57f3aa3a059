/* What the versions of the kernels share. */
#ifndef PLUGWIRE_RUNTIME_KERNEL_PARTS_H
#define PLUGWIRE_RUNTIME_KERNEL_PARTS_H

#include "bits.h"

#include "plugwire/internal/kernels.h"
#include "plugwire/internal/text.h"

#if defined(__GNUC__) && !defined(PLW_PORTABLE)
/* On Windows gcc puts wide vectors on a stack that is not aligned for them (its bug 54412). */
#if defined(__x86_64__) && (defined(__clang__) || !(defined(_WIN32) || defined(__CYGWIN__)))
#define PLW_HAS_AVX2
#if defined(__clang__) ? __clang_major__ >= 8 : __GNUC__ >= 8
#define PLW_HAS_AVX512
#endif
#elif defined(__AARCH64EL__) && defined(__ARM_NEON)
#define PLW_HAS_NEON
#endif
#endif

extern const plw_kernels plw_kernels_portable;
extern const plw_kernels plw_kernels_avx2;
extern const plw_kernels plw_kernels_avx512;
extern const plw_kernels plw_kernels_neon;

/* A surrogate pair. Padded text always has that many bytes behind a backslash. */
#define PLW_LONGEST_SPELLING 12

/* Escapes byte by byte, and does not look at UTF-8. */
char *plw_escape_bytes(char *out, plw_str text);

/* If the member whose name starts at `at` is spelt `quoted`, its value; otherwise NULL. */
const char *plw_value_of_member(const char *at, const char *end, plw_str quoted);

#endif
