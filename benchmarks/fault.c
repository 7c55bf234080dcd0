#include "fault.h"

#include <stdarg.h>
#include <stdio.h>

static char text[512];

bool fault(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return false;
}

bool succeeds(kerf_status status)
{
    return status == KERF_OK || fault("%s", kerf_last_error());
}

const char *fault_text(void)
{
    return text;
}
