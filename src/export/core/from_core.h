/* A core as the source of a new one. */
#pragma once

#include "export/core/core_writer.h"

/*
 * The memory moves as one stretch of the file, so that the work is linear
 * whatever the headers claim, and what was cut off stays cut off.
 */
struct from_core {
	struct core_writer *writer;
	int fd;
	uint64_t file_size;
	uint64_t start, end; /* that stretch */
};

/* Fill in DRAFT. FROM holds nothing to release. */
bool from_core_plan(struct from_core *from, struct core_writer *writer,
		    struct error *err);

/* Copy the memory, once the front is written. */
bool from_core_copy(const struct from_core *from, struct error *err);
