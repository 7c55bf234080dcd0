#ifndef KERF_TESTS_EMULATOR_CUDA_FP16_H
#define KERF_TESTS_EMULATOR_CUDA_FP16_H

#include <cmath>

struct __half {
    unsigned short bits;
};

inline __half __ushort_as_half(unsigned short bits)
{
    return {bits};
}

inline float __half2float(__half h)
{
    const int exponent = h.bits >> 10 & 31;
    const int fraction = h.bits & 1023;
    const float special = fraction ? NAN : INFINITY;
    const float finite =
        exponent ? std::ldexp(float(1024 + fraction), exponent - 25) : std::ldexp(float(fraction), -24);
    return std::copysign(exponent == 31 ? special : finite, h.bits >> 15 ? -1.0F : 1.0F);
}

#endif
