/* The floating-point modes that a host program may have left a thread in. */
#ifndef KERF_CONFORM_FLOAT_MODE_H
#define KERF_CONFORM_FLOAT_MODE_H

#include <stdbool.h>

/* Makes this thread round upwards and, on x86-64 and AArch64, flush denormals to zero. */
void float_mode_disturb(void);

/* Returns to the default mode. False if the mode was no longer as float_mode_disturb left it. */
bool float_mode_restore(void);

#endif
