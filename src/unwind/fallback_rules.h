/* Unwind rules that do not come from call frame information. */
#pragma once

#include "unwind/site.h"

/*
 * Give SITE the rules of a signal frame if it is the kernel's way back from
 * one.
 */
bool guess_signal_frame(struct target *target, struct site *site);

/* Give SITE the best rules that the ABI and its code suggest. */
void guess_rules(struct target *target, struct site *site);
