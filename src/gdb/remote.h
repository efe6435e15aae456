/* A target that only GDB can reach: gdbserver, QEMU's stub, a recording. */
#pragma once

#include "gdb/threads.h"
#include "inferior/modules.h"

/* Give TARGET its memory and threads. Its ABI comes from the file PROGRAM. */
bool gdb_remote_attach(struct target *target, const char *program,
		       const struct gdb_threads *threads, struct error *err);
