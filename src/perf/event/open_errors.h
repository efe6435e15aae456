/* Why perf_event_open has refused, and what to do about it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The cause and the remedy of an errno from event_open on this machine. */
const char *remedy_here(uint32_t type, int error_number);

/* The same for an errno that may come from another machine, as in a core. */
const char *remedy_anywhere(uint32_t type, int error_number);
