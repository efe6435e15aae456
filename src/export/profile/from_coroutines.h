/* Coroutines as a profile. */
#pragma once

#include "coro/selection.h"
#include "export/profile/profile.h"

/* Fill an empty PROFILE with their stacks, each weighing 1. */
bool profile_from_coroutines(const struct selection *chosen,
			     struct profile *profile, struct error *err);
