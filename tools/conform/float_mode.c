#include "conform/float_mode.h"

#include <fenv.h>
#include <stdint.h>

#if defined(__x86_64__)
#include <xmmintrin.h>

enum { FLUSH_BITS = 0x8040 }; /* flush-to-zero and denormals-are-zero */

static uint64_t read_control(void)
{
    return _mm_getcsr();
}

static void write_control(uint64_t control)
{
    _mm_setcsr((unsigned)control);
}
#elif defined(__aarch64__)
enum { FLUSH_BITS = 1 << 24 };

static uint64_t read_control(void)
{
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control;
}

static void write_control(uint64_t control)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(control));
}
#else
enum { FLUSH_BITS = 0 };

static uint64_t read_control(void)
{
    return 0;
}

static void write_control(uint64_t control)
{
    (void)control;
}
#endif

void float_mode_disturb(void)
{
    (void)fesetround(FE_UPWARD);
    write_control(read_control() | FLUSH_BITS);
}

bool float_mode_restore(void)
{
    /* fegetround reads only the x87 unit's mode on x86-64, so see how a sum rounds. */
    volatile double sum = 1;
    sum += 0x1p-60;
    const bool is_intact = sum > 1 && (read_control() & FLUSH_BITS) == FLUSH_BITS;
    (void)fesetenv(FE_DFL_ENV);
    return is_intact;
}
