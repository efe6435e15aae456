/* What each address of a target is: heap, stack or global, in use or not. */
#pragma once

#include "heap/malloc/allocator.h"
#include "cxx/hierarchy.h"
#include "heap/stack_map.h"

enum place_kind {
	PLACE_HEAP, /* or any other memory that the program has mapped */
	PLACE_GLOBAL,
	PLACE_COROUTINE,
	PLACE_THREAD,
};

struct place {
	enum place_kind kind;

	/* Its block, variable or stack. Stale stack is CHUNK_OVERHEAD. */
	struct chunk chunk;
	const struct module *module; /* for a global */
	const char *symbol;	     /* for a global; NULL if unknown */
	const struct stack_region *region;
};

struct atlas {
	struct target *target;
	struct hierarchy hierarchy;
	struct stack_map stacks;
	struct allocator *allocator; /* NULL if it is none that we know */
	const struct module
		*sanitizer; /* with its code; NULL if there is none */
	struct stretch window;
	bool has_fake_frames; /* see asan_frame.h */
	bool has_stacks;
	struct snapshot *snapshot;
};

/*
 * Read the classes and find the heaps. The zeroed SNAPSHOT is filled by the
 * first scan, and must outlive ATLAS, which needs atlas_fini after a failure
 * too.
 */
bool atlas_init(struct atlas *atlas, struct target *target,
		struct snapshot *snapshot, struct error *err);
void atlas_fini(struct atlas *atlas);

/* Find the stacks, once. It may take a pass over memory. */
bool atlas_find_stacks(struct atlas *atlas, struct error *err);

/* Each kind embeds this as its first member, and sets the sieve and visit. */
struct atlas_scan {
	struct scan scan;
	struct atlas *atlas;
	ARRAY(struct scan_hit) postponed;
};

/* If finding the stacks takes a pass over memory, SCAN shares it. */
bool atlas_scan(struct atlas_scan *scan, struct error *err);

/* Have HIT visited again once the stacks are known. */
bool atlas_postpone(struct atlas_scan *scan, struct scan_hit hit,
		    struct error *err);

struct place atlas_place(struct atlas *atlas, uint64_t address);

/* Whether finding the stacks could not change PLACE. */
bool atlas_is_settled(struct atlas *atlas, const struct place *place);

/* Warn that PLACE is of unknown state, unless its allocator has said why. */
void atlas_doubt(const struct atlas *atlas, const struct place *place);

static inline bool atlas_word(struct atlas *atlas, uint64_t address,
			      uint64_t *out)
{
	return scan_read_word(atlas->target, &atlas->window, address, out);
}

/* What the word at ADDRESS means as a vtable pointer, or NULL. */
static inline const struct vtable_point *atlas_point(struct atlas *atlas,
						     uint64_t address)
{
	uint64_t value;

	return atlas_word(atlas, address, &value)
		       ? hierarchy_point(&atlas->hierarchy, value)
		       : NULL;
}

const char *place_kind_name(enum place_kind kind);
