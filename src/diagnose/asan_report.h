/* What AddressSanitizer has said of a crash, which stays in its buffers. */
#pragma once

#include "inferior/target.h"

/* Put it into the empty OUT, if TARGET's memory has it. */
bool asan_report_find(struct target *target, struct text *out,
		      struct error *err);
