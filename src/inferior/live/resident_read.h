/*
 * Reads a process without making it grow. A plain read of a mapped file or of
 * shared memory would map the page into the process, and might allocate it. So
 * such pages, unless they are resident, are read from their file.
 */
#pragma once

#include "inferior/live/proc_maps.h"

#include <pthread.h>

struct resident_read {
	int tid; /* any live thread: the main one may have exited */
	int mem, pagemap;

	/* The mappings where a plain read may do harm. Each owns its path. */
	ARRAY(struct region) regions;
	uint64_t library; /* the inode of the last file that had code */

	pthread_mutex_t lock; /* guards the members below */
	const struct region *opened;
	int backing; /* the file behind OPENED, or -1 */
};

/* READER takes over MEM and PAGEMAP: those files of /proc, or -1. */
void resident_read_init(struct resident_read *reader, int tid, int mem,
			int pagemap);
void resident_read_fini(struct resident_read *reader);

/* Call this for each mapping, in order of address. False means no memory. */
bool resident_read_add(struct resident_read *reader,
		       const struct region *region);

/* Whether a plain read of all of START to END does no harm. */
bool resident_read_is_plain(const struct resident_read *reader, uint64_t start,
			    uint64_t end);

/* As struct memory's read. It is thread-safe, and never reads a device. */
size_t resident_read(struct resident_read *reader, uint64_t address,
		     void *buffer, size_t size);
