/* What an allocator says of an address. */
#pragma once

#include "inferior/scan/scan.h"

enum chunk_state {
	CHUNK_NONE,    /* it is in no heap that we know */
	CHUNK_UNKNOWN, /* in one that is damaged */
	CHUNK_LIVE,
	CHUNK_FREED,
	CHUNK_OVERHEAD, /* the allocator's own, or never handed out */
};

struct chunk {
	enum chunk_state state;
	uint64_t start, size; /* the program's part; 0 if unknown */
	uint64_t slack;	      /* the request may have been this much less */
	bool merged;	      /* it may be several freed blocks by now */
	bool maybe_cached; /* it is live, unless it begins with a list's link */
};

static inline bool chunk_holds(const struct chunk *chunk, uint64_t address)
{
	return address - chunk->start < chunk->size;
}

/*
 * Whether the program may have asked for SIZE bytes. An allocator that rounds
 * also hands out a rest that is too small to keep.
 */
static inline bool chunk_was_asked(const struct chunk *chunk, uint64_t size)
{
	enum {
		REST_MAX = 16
	};

	return chunk->size - size <=
	       (chunk->slack ? chunk->slack + REST_MAX : 0);
}

/* Each kind embeds this as its first member. */
struct allocator {
	const char *name;
	struct target *target;
	const struct target_window *window;
	unsigned wiped; /* how many bytes of a block freeing may overwrite */

	/* The chunk at ADDRESS, unless it has a mapping to itself. */
	struct chunk (*find)(struct allocator *allocator, uint64_t address);

	/* The chunk whose own mapping starts at PAGE, if there is one. */
	struct chunk (*mapped)(struct allocator *allocator, uint64_t page);

	/* What is known of a block that began at START in the MERGED chunk. */
	struct chunk (*former)(struct allocator *allocator,
			       const struct chunk *merged, uint64_t start);
	void (*free)(struct allocator *allocator);

	/* For allocator.c: the last mapped chunk in the pages searched. */
	uint64_t searched_start, searched_end;
	struct chunk last_mapped;

	/* Also for allocator.c: the written memory, once that was needed. */
	ARRAY(struct word_filter_range) written;
	bool written_sought;
};

static inline bool allocator_word(const struct allocator *allocator,
				  uint64_t address, uint64_t *out)
{
	return scan_read_word(allocator->target, allocator->window, address,
			      out);
}
