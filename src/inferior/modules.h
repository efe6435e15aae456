/* Adds ELF files to a target, after checking that it really loaded them. */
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
 * Add a module or a separate debug file. If it is not the file that the target
 * loaded, warn and skip it. A wrong program is an error unless the target is a
 * live process, because nothing can be answered without it.
 */
bool modules_add_file(struct target *target, const struct loaded_file *file,
		      struct error *err);

/* Whether FILE can be read, and is not known to differ from the loaded one. */
bool modules_can_use(struct target *target, const struct loaded_file *file);

/* Add the missing modules, from the target's mappings or its link map. */
bool modules_add_missing(struct target *target, struct error *err);
