/* What /proc says of a process's address space. TID is any of its threads. */
#pragma once

#include "target/target.h"

/* One mapping. */
struct region {
	uint64_t start, end, offset;
	const char *path; /* empty unless it is a file */
	bool readable, writable, executable, shared;
	bool device; /* reading it could act on the device */

	/* Only from proc_maps_each_region. */
	bool written; /* it has pages of its own, in memory or in swap */
	bool no_dump; /* the program wants it kept out of cores */
};

/* A sanitizer's shadow takes terabytes, and its page map alone gigabytes. */
static inline bool region_is_vast(const struct region *region)
{
	return region->end - region->start >= UINT64_C(1) << 38;
}

typedef bool region_visit(void *context, const struct region *region,
			  struct error *err);

bool proc_maps_each_region(int tid, region_visit *visit, void *context,
			   struct error *err);

/*
 * Visit the pages of REGION that are in memory or in swap, or all of them if
 * PAGEMAP cannot tell. Reading any other page would make the kernel map it.
 */
bool proc_maps_each_touched(int pagemap, const struct region *region,
			    range_visit *visit, void *context,
			    struct error *err);

/* Record the files that it has mapped. */
bool proc_maps_read_files(struct target *target, int tid, struct error *err);

/* As each_written of struct memory. */
bool proc_maps_each_written(int tid, range_visit *visit, void *context,
			    struct error *err);
