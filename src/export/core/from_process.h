/* Copies a stopped process into a core. The process is only read. */
#pragma once

#include "export/core/core_writer.h"
#include "inferior/live/proc_maps.h"

/* How to copy one of the writer's segments. It owns the region's path. */
struct process_part {
	struct region region;
	uint8_t dump; /* an enum dump */
};

/* A zeroed one may be given to from_process_fini. */
struct from_process {
	struct core_writer *writer;
	ARRAY(struct process_part) parts;

	/* The parts of NT_FILE. */
	size_t file_count;
	struct text file_ranges, file_paths;
};

/* Fill in WRITER. */
bool from_process_plan(struct from_process *from, struct core_writer *writer,
		       struct error *err);
void from_process_fini(struct from_process *from);

/* Copy the memory, after core_writer_write_headers. */
bool from_process_copy(const struct from_process *from, struct error *err);
