/* The target's malloc. */
#pragma once

#include "heap/malloc/chunk.h"

/*
 * *OUT is NULL if it is none that we know, and the other functions take that.
 * Reads go through WINDOW, which must outlive the allocator.
 */
bool allocator_new(struct allocator **out, struct target *target,
		   const struct target_window *window, struct error *err);
void allocator_free(struct allocator *allocator);

struct chunk allocator_chunk_at(struct allocator *allocator, uint64_t address);

/* Learn what the window has to tell, which would otherwise be read again. */
void allocator_follow(struct allocator *allocator);
