/* Why perf_event_open has refused, and what to do about it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* As constant phrases, for an ERROR_NUMBER of event_open's on this machine. */
const char *remedy_here(uint32_t type, int error_number);

/* Likewise for one that may be of another time and machine, as in a core. */
const char *remedy_anywhere(uint32_t type, int error_number);
