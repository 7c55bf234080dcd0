#ifndef KERF_TESTS_EMULATOR_CUDA_PIPELINE_PRIMITIVES_H
#define KERF_TESTS_EMULATOR_CUDA_PIPELINE_PRIMITIVES_H

#include <cstddef>

template <class T>
void __pipeline_memcpy_async(T *to, const T *from, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(T); i++)
        to[i] = from[i];
}

inline void __pipeline_commit()
{
}

inline void __pipeline_wait_prior(size_t)
{
}

#endif
