/*
 * The file behind a mapping of a process. Shared memory has one too. It holds
 * what other processes have written there and what is in swap, and reading it
 * allocates nothing, where reading the process would fill each hole.
 */
#pragma once

#include "inferior/live/proc_maps.h"

/*
 * Open it, or return -1. One that has no name and that the process does not
 * hold open takes CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE.
 */
int mapping_file_open(int tid, const struct region *region);

/*
 * Visit the pages of the shared REGION that hold data, whoever wrote it. Add to
 * *UNSEEN the size of those that may, but cannot be read.
 */
bool mapping_file_each_filled(int tid, int pagemap, const struct region *region,
			      range_visit *visit, void *context,
			      uint64_t *unseen, struct error *err);
