/* What the parts of our reader of glibc's malloc share. */
#pragma once

#include "heap/malloc/glibc.h"

/* In the low bits of a chunk's size. */
enum {
	GLIBC_PREVIOUS_IN_USE = 1,
	GLIBC_MAPPED = 2,
	GLIBC_FLAGS = 7,
};

/* A run of chunks. A chunk starts two words before the program's part. */
struct glibc_heap {
	uint64_t start, first, end;
	uint64_t last;	       /* the chunk that the last walk ended at */
	ARRAY(uint64_t) marks; /* some chunks, to start walks from */
	uint64_t damage;       /* the first chunk that is not sound, or 0 */
};

struct glibc {
	struct allocator allocator;
	uint64_t word, alignment, least; /* LEAST is the smallest chunk */

	/* Offsets in an arena. */
	uint64_t fast_bins_at, top_at, next_at;

	ARRAY(uint64_t) arenas;		/* the main one first */
	ARRAY(struct glibc_heap) heaps; /* by address */

	/* The chunks of tcaches and fast bins, which look as if in use. */
	struct map listed; /* by stretch, a bit for each place in it */
	struct map caches; /* the chunks that are tcaches */
	uint64_t doubted;  /* damage may hide such chunks up to this size */
	uint64_t unseen;   /* and so may a tcache that was not found */
};

static inline uint64_t glibc_round(const struct glibc *glibc, uint64_t size)
{
	return size + -size % glibc->alignment;
}

/* 2.43 dropped them. It also changed mapped chunks, and makes tcaches late. */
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

/* NULL if ADDRESS is in none. */
static inline struct glibc_heap *glibc_heap_at(const struct glibc *glibc,
					       uint64_t address)
{
	struct glibc_heap *heap = array_floor(&glibc->heaps, address);

	return heap && address < heap->end ? heap : NULL;
}

/* Find the arenas, if there are any, and their heaps. False means no memory. */
bool glibc_find_arenas(struct glibc *glibc);

/* Read the tcaches and the fast bins. False means no memory. */
bool glibc_read_lists(struct glibc *glibc);
bool glibc_is_listed(const struct glibc *glibc, uint64_t chunk);
