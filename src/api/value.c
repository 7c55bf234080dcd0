#include <kerf/value.h>

kerf_value kerf_float(double value)
{
    return (kerf_value){KERF_VALUE_FLOAT, {.real = value}};
}

kerf_value kerf_int(int64_t value)
{
    return (kerf_value){KERF_VALUE_INT, {.integer = value}};
}

kerf_value kerf_uint(uint64_t value)
{
    return (kerf_value){KERF_VALUE_UINT, {.natural = value}};
}

kerf_value kerf_complex(double re, double im)
{
    return (kerf_value){KERF_VALUE_COMPLEX, {.parts = {re, im}}};
}

kerf_value kerf_lowest(void)
{
    return (kerf_value){.kind = KERF_VALUE_LOWEST};
}

kerf_value kerf_highest(void)
{
    return (kerf_value){.kind = KERF_VALUE_HIGHEST};
}

kerf_value kerf_of(const kerf_tensor *t)
{
    return (kerf_value){KERF_VALUE_TENSOR, {.tensor = t}};
}

kerf_value kerf_none(void)
{
    return (kerf_value){.kind = KERF_VALUE_NONE};
}
