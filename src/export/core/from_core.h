/* Copies the notes and memory of an existing core into a new one. */
#pragma once

#include "export/core/core_writer.h"

/*
 * All memory is copied as one range of the file. So the work is linear whatever
 * the headers claim, and a truncated core stays truncated.
 */
struct from_core {
	struct core_writer *writer;
	int fd;
	uint64_t file_size;
	uint64_t start, end; /* that range */
};

/* Fill in WRITER. FROM holds nothing to release. */
bool from_core_plan(struct from_core *from, struct core_writer *writer,
		    struct error *err);

/* Copy the memory, after core_writer_write_headers. */
bool from_core_copy(const struct from_core *from, struct error *err);
