/*
 * A small SRS in a fake target. Its coroutines are idle, main, a publisher that
 * polls, a viewer that sleeps, two in a deadlock, a zombie and a new one.
 */
#pragma once

#include "fake_file.h"
#include "fake_heap.h"
#include "fake_runtime.h"

enum { FAKE_SERVER_COROS = 8 };

struct fake_build {
	const struct arch *arch;
	bool big_endian;
	unsigned variant; /* one of infer_variant's */
	bool stripped, no_dwarf, no_rtti, overflowed;
	bool sanitized; /* only where words are 8 bytes, little-endian */
};

struct fake_server {
	struct fake_runtime runtime;
	uint64_t connection; /* a live SrsRtmpConn, the new coroutine's argument
			      */
	uint64_t freed;	     /* another */
	uint64_t request;    /* two steps from the former */
	uint64_t type_name;  /* the text of that class's, with room for 1 KiB */

	/* Private to fake_server.c and fake_debug.c. */
	struct fake_build build;
	struct fake_file file;
	struct fake_heap heap;
	uint64_t word, constants;
	uint64_t connection_vtable, coroutine_vtable;
};

#define AUTO_SERVER CLEANUP(fake_server_fini)

void fake_server_init(struct fake_server *server, struct fake_build build);
void fake_server_fini(struct fake_server *server);
