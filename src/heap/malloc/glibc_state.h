/* The state and functions that the glibc*.c files share. */
#pragma once

#include "heap/malloc/glibc.h"

/* In the low bits of a chunk's size. */
enum {
	GLIBC_PREVIOUS_IN_USE = 1,
	GLIBC_MAPPED = 2,
	GLIBC_FLAGS = 7,
};

/* Adjacent chunks. A chunk starts two words before the program's memory. */
struct glibc_heap {
	uint64_t start, first, end; /* FIRST is the first chunk */
	uint64_t last_visited;	    /* the chunk at which the last walk ended */
	ARRAY(uint64_t) checkpoints; /* chunks from which a walk can start */
	uint64_t damage;	     /* the first damaged chunk, or 0 */
};

/* Each bitmap in BINNED covers a span of addresses. */
enum {
	BITMAP_SPAN = 1 << 14,
	BYTES_PER_BIT = 16, /* no two chunks start closer than this */
};

struct glibc {
	struct allocator allocator;
	uint64_t word, alignment, min_size; /* of a chunk, in bytes */

	/* Offsets in an arena. */
	uint64_t fast_bins_at, top_at, next_at;

	ARRAY(uint64_t) arenas;		/* the main one first */
	ARRAY(struct glibc_heap) heaps; /* by address */

	struct glibc_heap *step_heap; /* of the last step */
	uint64_t step_end;

	/* Freed chunks in tcaches and fast bins. Their headers say "in use". */
	struct map binned;  /* a bitmap for each span of addresses */
	struct map tcaches; /* the chunks that hold the tcaches themselves */

	/* BINNED may lack chunks up to these sizes; 0 if it is whole. */
	uint64_t damaged_bin_size; /* because a list is broken */
	uint64_t missing_bin_size; /* because a tcache was not found */
};

static inline uint64_t glibc_round(const struct glibc *glibc, uint64_t size)
{
	return size + -size % glibc->alignment;
}

/*
 * glibc 2.43 has no fast bins. That also tells us that it sizes mmapped chunks
 * differently, and creates each tcache later.
 */
static inline bool glibc_has_fast_bins(const struct glibc *glibc)
{
	return glibc->fast_bins_at != glibc->top_at;
}

/* The size of the chunk at AT without its flags, or 0. */
static inline uint64_t glibc_size(const struct glibc *glibc, uint64_t at)
{
	uint64_t size = 0;

	allocator_word(&glibc->allocator, at + glibc->word, &size);
	return size & ~(uint64_t)GLIBC_FLAGS;
}

/* The heap that holds ADDRESS, or NULL. */
static inline struct glibc_heap *glibc_heap_at(const struct glibc *glibc,
					       uint64_t address)
{
	struct glibc_heap *heap = array_floor(&glibc->heaps, address);

	return heap && address < heap->end ? heap : NULL;
}

/* Find the arenas, if there are any, and their heaps. */
void glibc_find_arenas(struct glibc *glibc);

/* Read the tcaches and the fast bins. */
void glibc_read_bins(struct glibc *glibc);
static inline bool glibc_is_binned(const struct glibc *glibc, uint64_t chunk)
{
	const uint8_t *bits = map_get(&glibc->binned, chunk / BITMAP_SPAN);
	size_t bit = chunk % BITMAP_SPAN / BYTES_PER_BIT;

	return bits && bits[bit / 8] >> bit % 8 & 1;
}
