/* Builds a profile from coroutines' stacks. */
#pragma once

#include "coro/selection.h"
#include "export/profile/profile.h"

/* Fill an empty PROFILE. Each coroutine in CHOSEN has a weight of 1. */
bool profile_from_coroutines(const struct selection *chosen,
			     struct profile *profile, struct error *err);
