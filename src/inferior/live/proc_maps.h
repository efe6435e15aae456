/* A process's mappings and pages, from /proc. TID is any of its threads. */
#pragma once

#include "inferior/target.h"

/* One mapping. */
struct region {
	uint64_t start, end, offset, inode;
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

/* Whether REGION has no file, or a deleted one. */
bool region_is_nameless(const struct region *region);

/* Whether REGION has no file, or only one that the kernel made for it. */
bool region_is_anonymous(const struct region *region);

/* Whether REGION is shared, and is not a file on a disk. */
bool region_is_shared_memory(const struct region *region);

typedef bool region_visit(void *context, const struct region *region,
			  struct error *err);

/* The first reads maps. The second reads smaps: slower, but with details. */
bool proc_maps_each_mapping(int tid, region_visit *visit, void *context,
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

/*
 * Whether the page of ADDRESS is in memory or in swap. *SIZE is reduced to the
 * bytes for which the answer is the same.
 */
bool proc_maps_is_touched(int pagemap, uint64_t address, size_t *size);

/* Add REGION to TARGET's mappings if it is a file. */
void proc_maps_add_file(struct target *target, int tid,
			const struct region *region);
