#include "core/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local const char *running_function = "kerf";
static _Thread_local char message[896];

void kf_enter(const char *function)
{
    running_function = function;
}

void kf_set_error(const char *format, ...)
{
    const size_t used = (size_t)snprintf(message, sizeof message, "%s: ", running_function);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);
}

kerf_status kf_name_item(kerf_status status, int index, int count)
{
    if (status != KERF_OK && count > 1) {
        const size_t used = strlen(message);
        (void)snprintf(message + used, sizeof message - used, " (item %d of the list)", index);
    }
    return status;
}

const char *kerf_last_error(void)
{
    return message;
}

kf_text kf_format(const char *format, ...)
{
    kf_text result;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

kf_text kf_list_text(const int64_t *values, int count)
{
    kf_text items = {""};
    for (int i = 0; i < count; i++)
        items = kf_format("%s%s%" PRId64, items.text, i ? ", " : "", values[i]);
    return kf_format("[%s]", items.text);
}

kf_text kf_shape_text(const kerf_tensor *t)
{
    return kf_list_text(t->shape, t->rank);
}

static kf_text real_text(double value)
{
    const kf_text brief = kf_format("%.15g", value);
    return strtod(brief.text, NULL) == value ? brief : kf_format("%.17g", value);
}

kf_text kf_scalar_text(kerf_value scalar)
{
    switch (scalar.kind) {
    case KERF_VALUE_FLOAT:
        return real_text(scalar.as.real);
    case KERF_VALUE_INT:
        return kf_format("%" PRId64, scalar.as.integer);
    case KERF_VALUE_UINT:
        return kf_format("%" PRIu64, scalar.as.natural);
    case KERF_VALUE_COMPLEX:
        return kf_format("(%s, %s)", real_text(scalar.as.parts[0]).text, real_text(scalar.as.parts[1]).text);
    case KERF_VALUE_LOWEST:
        return kf_format("kerf_lowest()");
    case KERF_VALUE_HIGHEST:
        return kf_format("kerf_highest()");
    case KERF_VALUE_TENSOR:
        return kf_format("a tensor");
    default:
        return kf_format("none");
    }
}
