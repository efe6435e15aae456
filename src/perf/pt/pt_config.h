/* Configures Intel PT, with the terms of the kernel's intel_pt PMU. */
#pragma once

#include "perf/collector/plan.h"
#include "perf/window/target_view.h"

enum {
	PT_WINDOW_SIZE = 1 << 24,   /* bytes for each thread, for pmu_trace */
	PT_RECORDER_SIZE = 1 << 22, /* and for `pmu_stat start --trace` */
};

struct pt_terms {
	uint64_t noretcomp, mtc, cyc;
	uint64_t psb_period; /* a PSB comes every 2 ** (11 + this) bytes */
};

/* TEXT is like `mtc,psb_period=2`, or is NULL for the defaults. */
bool pt_config_parse(struct pt_terms *terms, const char *text,
		     struct error *err);

/* Fail unless the switches of PLAN's target can be traced. */
bool pt_config_check(const struct plan *plan, const struct view *view,
		     struct error *err);

/*
 * Make PLAN trace as many of its target's schedulers as a table can hold, and
 * keep AUX_HISTORY_SIZE bytes for each.
 */
bool pt_config_plan(struct plan *plan, const struct pt_terms *terms,
		    size_t aux_history_size, struct warnings *warnings,
		    struct error *err);

/* CPUID's signature of this machine, or 0. */
uint32_t pt_config_cpu(void);
