/*
 * The target's malloc: which block holds an address, and whether it is live.
 * docs/architecture.md says how to add an allocator.
 *
 * The heap may be damaged. Bound every walk, and where the records make no
 * sense, add a warning and return CHUNK_UNKNOWN.
 */
#pragma once

#include "heap/malloc/chunk.h"
#include "inferior/scan/scan.h"

struct allocator {
	const char *name; /* for messages */
	struct target *target;
	const struct target_window *window; /* as given to allocator_new */
	unsigned overwritten_by_free;	    /* bytes at the start of a block */

	/*
	 * The chunk that holds ADDRESS, or CHUNK_NONE outside the heaps. A scan
	 * calls it for each hit, mostly in address order, so it must be fast.
	 */
	struct chunk (*find)(struct allocator *allocator, uint64_t address);

	/*
	 * The large chunk whose own mmap starts at PAGE, or CHUNK_NONE. Where
	 * FIND gives CHUNK_NONE, this is tried on the pages below the address.
	 * It may be NULL if FIND knows the large chunks too.
	 */
	struct chunk (*find_mmapped)(struct allocator *allocator,
				     uint64_t page);

	/*
	 * The block that began at START before it became part of MERGED, or
	 * CHUNK_NONE. It may be NULL if no chunk is ever marked as merged.
	 */
	struct chunk (*unmerge)(struct allocator *allocator,
				const struct chunk *merged, uint64_t start);

	/*
	 * For a walk in order of address: the chunk of the block that holds
	 * ADDRESS, which may be in its header. Return the block's end, or 0
	 * outside the heaps.
	 */
	uint64_t (*step)(struct allocator *allocator, uint64_t address,
			 struct chunk *out);

	/*
	 * A faster STEP for the commonest case; it may be NULL. Give up to ROOM
	 * live chunks in a row from ADDRESS on, all in the window, and return
	 * how many. Each ends one word before the next starts.
	 */
	size_t (*step_live)(struct allocator *allocator, uint64_t address,
			    uint32_t *sizes, size_t room);

	/* Release the struct that contains this one. */
	void (*free)(struct allocator *allocator);

	/* The rest is private to allocator.c, and starts zeroed. */
	uint64_t searched_start, searched_end; /* pages tried as mmap starts */
	struct chunk last_mmapped;	       /* what that search found */
	ARRAY(struct word_filter_range) written; /* written pages, on demand */
	bool written_listed;
};

/*
 * NULL if the target's allocator is not one that we know. The functions below
 * accept that. Reads use WINDOW, which must outlive the allocator.
 */
struct allocator *allocator_new(struct target *target,
				const struct target_window *window);
void allocator_free(struct allocator *allocator);

struct chunk allocator_chunk_at(struct allocator *allocator, uint64_t address);

/* As its STEP, but also for a chunk whose own mmap starts at ADDRESS. */
static inline uint64_t allocator_step(struct allocator *allocator,
				      uint64_t address, struct chunk *out)
{
	uint64_t end = allocator ? allocator->step(allocator, address, out) : 0;

	if (end || !allocator || !allocator->find_mmapped ||
	    address % TARGET_BLOCK_SIZE)
		return end;
	*out = allocator->find_mmapped(allocator, address);
	return out->state
		       ? out->start + out->size +
				 -(out->start + out->size) % TARGET_BLOCK_SIZE
		       : 0;
}

/* Whether the target gets its malloc from a library such as jemalloc. */
bool allocator_is_replaced(const struct target *target);

/* Walk the chunks in the window now, to avoid reading that memory again. */
void allocator_walk_window(struct allocator *allocator);

/* Warn if CHUNK may be live or freed, unless FIND has already said why. */
void allocator_warn_unknown(const struct allocator *allocator,
			    const struct chunk *chunk,
			    struct warnings *warnings);

/* How an allocator reads the target. ALLOCATOR must not be NULL. */
static inline bool allocator_word(const struct allocator *allocator,
				  uint64_t address, uint64_t *out)
{
	return scan_read_word(allocator->target, allocator->window, address,
			      out);
}
