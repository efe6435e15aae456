/*
 * The file behind a mapping of a process. Shared memory has one too. The file
 * holds pages that other processes wrote, and pages in swap. Reading it
 * allocates nothing, whereas reading the process would fill each hole.
 */
#pragma once

#include "inferior/live/proc_maps.h"

/*
 * Open the file, or return -1. If it has no name and the process does not hold
 * it open, this needs CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE.
 */
int mapping_file_open(int tid, const struct region *region);

/*
 * Visit the pages of the shared REGION that hold data from any process. Add to
 * *UNSEEN the size of the pages that may hold data but cannot be read.
 */
bool mapping_file_each_written(int tid, int pagemap,
			       const struct region *region, range_visit *visit,
			       void *context, uint64_t *unseen,
			       struct error *err);
