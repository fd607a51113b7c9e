/* What the running CPU and operating system support. Keep in step with the flags in setup.py. */
#pragma once

#if defined(__x86_64__)
/* Every CPU with these also has F16C, which older compilers cannot ask about. */
#define HAS_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
#define HAS_AVX512                                                                       \
    (HAS_AVX2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") \
     && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
#define HAS_VNNI (HAS_AVX512 && __builtin_cpu_supports("avx512vnni"))
#else
#define HAS_AVX2 0
#define HAS_AVX512 0
#define HAS_VNNI 0
#endif

#if defined(__aarch64__)
#define HAS_NEON 1
#else
#define HAS_NEON 0
#endif
