/* Core files that are compressed, as by systemd-coredump or gzip. */
#pragma once

#include "inferior/target.h"

/*
 * Decompress PATH into a sparse temporary file, *FD. *FD is -1 if PATH is not
 * compressed. If it is damaged, keep the part before the damage, and warn.
 */
bool core_decompress(const char *path, int *fd, struct target *target,
		     struct error *err);
