/*
 * Reads a process without growing it. A plain read of a file's page, or of
 * shared memory, maps that page into the process, and allocates it if need be.
 */
#pragma once

#include "inferior/live/proc_maps.h"

#include <pthread.h>

struct peek {
	int tid; /* any living thread: the first may have exited */
	int mem, pagemap;

	/* The mappings that need care. Each owns its path. */
	ARRAY(struct region) regions;
	uint64_t library; /* the inode of the last file that had code */

	pthread_mutex_t lock; /* for the rest */
	const struct region *opened;
	int backing; /* the file behind OPENED, or -1 */
};

/* PEEK takes MEM and PAGEMAP, which are those files of /proc, or -1. */
void peek_init(struct peek *peek, int tid, int mem, int pagemap);
void peek_fini(struct peek *peek);

/* Tell it of each mapping, in order of address. False means no memory. */
bool peek_add(struct peek *peek, const struct region *region);

/* Whether a plain read of all of START to END does no harm. */
bool peek_is_plain(const struct peek *peek, uint64_t start, uint64_t end);

/* As read of struct memory, from any thread. A device cannot be read. */
size_t peek_read(struct peek *peek, uint64_t address, void *buffer,
		 size_t size);
