#include "calls/empty.h"

template <int Bytes>
struct parameter {
    char bytes[Bytes];
};

template <int Bytes>
__global__ void empty(parameter<Bytes>)
{
}

template <int Bytes>
static void *smallest_that_holds(int bytes)
{
    if constexpr (Bytes < MOST_PARAMETER_BYTES)
        if (bytes > Bytes)
            return smallest_that_holds<Bytes + PARAMETER_STEP>(bytes);
    return reinterpret_cast<void *>(empty<Bytes>);
}

void *empty_kernel(int bytes)
{
    return smallest_that_holds<PARAMETER_STEP>(bytes);
}
