/* Time, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

static inline uint64_t clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

/* The time from NOW to UNTIL in milliseconds, rounded up, for poll. */
static inline int clock_timeout(uint64_t now, uint64_t until)
{
	return until > now ? (int)((until - now - 1) / MILLISECOND + 1) : 0;
}

/* The time of day at TIME, from clock_now, in microseconds since 1970. */
static inline uint64_t clock_unix_us(uint64_t time)
{
	struct timespec real;

	clock_gettime(CLOCK_REALTIME, &real);
	return (real.tv_sec * SECOND + real.tv_nsec - (clock_now() - time)) /
	       1000;
}
