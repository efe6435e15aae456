/* A stopped process as the source of a core. It is only read. */
#pragma once

#include "export/core/core_writer.h"
#include "inferior/live/proc_maps.h"

/* How to copy one of the draft's segments. It owns the region's path. */
struct process_part {
	struct region region;
	uint8_t share;
};

/* A zeroed one may be given to from_process_fini. */
struct from_process {
	struct core_writer *writer;
	ARRAY(struct process_part) parts;

	/* The parts of NT_FILE. */
	size_t file_count;
	struct text file_ranges, file_paths;
};

/* Fill in DRAFT. */
bool from_process_plan(struct from_process *from, struct core_writer *writer,
		       struct error *err);
void from_process_fini(struct from_process *from);

/* Copy the memory, once the front is written. */
bool from_process_copy(const struct from_process *from, struct error *err);
