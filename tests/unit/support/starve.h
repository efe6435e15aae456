/* Fails each allocation of a piece of work in turn. */
#pragma once

#include "base/text.h"

/* Write what it found to ANSWER. Return false if it admits to any loss. */
typedef bool starved_work(void *context, struct text *answer);

/*
 * Run WORK whole, and then once for each of its allocations, with that one
 * failing. Each run must admit the loss or give the whole answer. The
 * sanitizers watch for the rest.
 */
void starve_each(starved_work *work, void *context);

/* Spare a test's own allocations within WORK, or stop sparing them. */
void starve_spare(bool spare);
