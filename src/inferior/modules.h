/* Adding to a target the ELF files that it has loaded, and only those. */
#pragma once

#include "inferior/target.h"

/* A file that the user or the debugger believes the target to have loaded. */
struct loaded_file {
	const char *path;   /* as it is shown */
	const char *source; /* where to read it */
	uint64_t text;	    /* where its .text is */
	bool is_program;
};

/*
 * Add a module or a separate debug file, unless it is not the one in the
 * target. That is a caveat, except for the program of a core: nothing can be
 * answered without that.
 */
bool modules_add_file(struct target *target, const struct loaded_file *file,
		      struct error *err);

/*
 * Whether SOURCE can be read, and is not known to differ from what is loaded.
 */
bool modules_can_use(struct target *target, const struct loaded_file *file);

/* Add the modules that are still missing, going by the target's own records. */
bool modules_add_missing(struct target *target, struct error *err);
