/* kernels.h - runs a test on every kernel that this CPU has. */
#pragma once

#include "common/simd/cpu.h"

/* Makes *kernel, or the next one that can run, the one that new objects use. False after the last.
 */
static inline bool use_kernel(enum cpu_kernel *kernel)
{
    while (*kernel < KERNEL_COUNT && !cpu_can_run(*kernel))
        ++*kernel;
    if (*kernel == KERNEL_COUNT)
        return unsetenv("TAGMILL_KERNEL") != 0;
    return setenv("TAGMILL_KERNEL", cpu_kernel_name(*kernel), 1) == 0;
}

#define FOR_EACH_KERNEL(kernel) for (enum cpu_kernel kernel = 0; use_kernel(&(kernel)); (kernel)++)
