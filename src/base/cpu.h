/* Chooses between a portable function and its twin in a file named *_avx2.c. */
#pragma once

#include "base/basics.h"

#ifdef __x86_64__
/* The first two generations of Zen have BMI2, but take hundreds of cycles over it. */
NC_INLINE bool nc_has_avx2(void) {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && !__builtin_cpu_is("amdfam17h") &&
           !__builtin_cpu_is("amdfam15h");
}
#define NC_FASTEST(must_be_portable, portable, avx2)                                               \
    (!(must_be_portable) && nc_has_avx2() ? (avx2) : (portable))
#else
#define NC_FASTEST(must_be_portable, portable, avx2) ((void)(must_be_portable), (portable))
#endif
