/* Unwind rules that do not come from call frame information. */
#pragma once

#include "unwind/site.h"

/* If SITE is a sigreturn trampoline, give it the rules of a signal frame. */
bool guess_signal_frame(struct target *target, struct site *site);

/* Give SITE the best rules that the ABI and its code suggest. */
void guess_rules(const struct site_cache *cache, struct site *site);
