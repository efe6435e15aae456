/*
 * The notes of a core file, which hold its threads, its process ID and its
 * files.
 */
#pragma once

#include "target/target.h"

/* Read the note segment at OFFSET in FD into TARGET, as far as it is sound. */
bool core_notes_read(struct target *target, int fd, uint64_t offset,
		     uint64_t size, struct error *err);
