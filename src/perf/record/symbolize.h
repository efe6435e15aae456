/* From a recording's addresses to the named frames of a profile. */
#pragma once

#include "perf/record/kernel_symbols.h"
#include "perf/record/recorder.h"
#include "export/profile/sites.h"

/* In the order of the choices of --symbols. */
enum naming {
	NAMING_NONE,
	NAMING_ELF,
	NAMING_DWARF,
};

struct namer {
	enum naming naming;
	bool with_process; /* as each stack's root */
	struct profile profile;
	struct profile_frames frames; /* from the last namer_frames */
	struct kernel_symbols kernel;
};

void namer_fini(struct namer *namer);

/* These two return false for lack of memory. */
bool namer_frames(struct namer *namer, const struct recorded_stack *stack);

/* Fill the profile from a finished RECORDER, with a kind for each event. */
bool namer_fill(struct namer *namer, const struct recorder *recorder,
		const struct table *table);
