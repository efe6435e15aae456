/* From a recording's addresses to the named frames of a profile. */
#pragma once

#include "export/profile/sites.h"
#include "perf/record/kernel_symbols.h"
#include "perf/record/recorder.h"

enum symbol_source {
	SYMBOLS_NONE,
	SYMBOLS_ELF,
	SYMBOLS_DWARF,
};

struct symbolizer {
	enum symbol_source source;
	bool with_process; /* add the process's name as the outermost frame */
	struct profile profile;
	struct profile_frames frames; /* from the last symbolizer_frames */
	struct kernel_symbols kernel;
};

void symbolizer_fini(struct symbolizer *symbolizer);

/* Name the frames of STACK, in SYMBOLIZER->frames. There is at least one. */
bool symbolizer_frames(struct symbolizer *symbolizer,
		       const struct recorded_stack *stack, struct error *err);

/* Fill the profile from a finished RECORDER, with a kind for each event. */
bool symbolizer_fill(struct symbolizer *symbolizer,
		     const struct recorder *recorder, const struct table *table,
		     struct error *err);
