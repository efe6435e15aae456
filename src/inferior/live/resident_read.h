/*
 * Reads a process without growing it. A plain read of a file's page, or of
 * shared memory, maps that page into the process, and allocates it if need be.
 */
#pragma once

#include "inferior/live/proc_maps.h"

#include <pthread.h>

struct resident_read {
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
void resident_read_init(struct resident_read *peek, int tid, int mem,
			int pagemap);
void resident_read_fini(struct resident_read *peek);

/* Tell it of each mapping, in order of address. False means no memory. */
bool resident_read_add(struct resident_read *peek, const struct region *region);

/* Whether a plain read of all of START to END does no harm. */
bool resident_read_is_plain(const struct resident_read *peek, uint64_t start,
			    uint64_t end);

/* As read of struct memory, from any thread. A device cannot be read. */
size_t resident_read_read(struct resident_read *peek, uint64_t address,
			  void *buffer, size_t size);
