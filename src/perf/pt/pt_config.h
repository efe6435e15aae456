/* What Intel PT is to write, in the kernel's terms. */
#pragma once

#include "perf/collector/plan.h"
#include "perf/window/target_view.h"

enum {
	PT_WINDOW_SIZE = 1 << 24, /* of a thread's reel */
	PT_RECORDER_SIZE = 1 << 22,
};

struct pt_terms {
	uint64_t noretcomp, mtc, cyc;
	uint64_t psb_period; /* a PSB comes every 2 ** (11 + this) bytes */
};

/* TEXT is like `mtc,psb_period=2`, or is NULL for the defaults. */
bool pt_config_parse(struct pt_terms *terms, const char *text,
		     struct error *err);

/* Whether the aimed PLAN is of a program whose switches can be traced. */
bool pt_config_check(const struct plan *plan, const struct view *view,
		     struct error *err);

/* Have the aimed PLAN trace each scheduler that fits a table, in
 * AUX_HISTORY_SIZE. */
bool pt_config_plan(struct plan *plan, const struct pt_terms *terms,
		    size_t aux_history_size, struct warnings *warnings,
		    struct error *err);

/* CPUID's signature of this machine, or 0. */
uint32_t pt_config_cpu(void);
