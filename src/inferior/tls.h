/* Thread-local data, found without libthread_db. */
#pragma once

#include "inferior/target.h"

enum { TLS_BLOCKS_MAX = 256 };

/*
 * Fill BLOCKS with the addresses at which THREAD may have MODULE's
 * thread-local data, likeliest first, and return how many there are. Only the
 * dynamic linker knows which block is a library's, so the caller must
 * recognise the right one by its contents.
 */
size_t tls_candidates(struct target *target, const struct os_thread *thread,
		      const struct module *module,
		      uint64_t blocks[TLS_BLOCKS_MAX]);
