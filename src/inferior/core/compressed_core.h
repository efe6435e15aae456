/* Cores as they are kept: compressed by systemd-coredump, or by gzip. */
#pragma once

#include "base/warnings.h"

/*
 * Set *FD to a private, sparse, nameless copy of the compressed file PATH, or
 * to -1 if it is not compressed. Damage leaves what came before, with a caveat.
 */
bool core_decompress(const char *path, int *fd, struct warnings *warnings,
		     struct error *err);
