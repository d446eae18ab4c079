/* clock.h - the time, in milliseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_read_ms(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now); /* fails only for an unknown clock */
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

/* For intervals: never jumps. */
static inline uint64_t clock_steady_ms(void)
{
    return clock_read_ms(CLOCK_MONOTONIC);
}

/* For people: since 1970. */
static inline uint64_t clock_wall_ms(void)
{
    return clock_read_ms(CLOCK_REALTIME);
}
