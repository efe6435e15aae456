/* Coroutines as a profile. */
#pragma once

#include "coro/selection.h"
#include "export/profile/profile.h"

/* Fill an empty PROFILE with their stacks, each weighing 1. */
bool weigh_coroutines(const struct chosen *chosen, struct profile *profile,
		      struct error *err);
