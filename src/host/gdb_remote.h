/* A target that only GDB can reach: gdbserver, QEMU's stub, a recording. */
#pragma once

#include "host/gdb_threads.h"
#include "target/loaded.h"

/* Give TARGET the memory and threads, and the ABI of the file PROGRAM. */
bool gdb_remote_attach(struct target *target, const char *program,
		       const struct gdb_threads *threads, struct error *err);

/*
 * Copy the file PATH from the target's machine, and return a name for the copy,
 * or NULL. The copy is kept, and taken again only if REFRESH is set.
 */
const char *gdb_remote_fetch(const char *path, bool refresh, struct error *err);
