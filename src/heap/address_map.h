/* What each address of a target is: heap, stack or global, in use or not. */
#pragma once

#include "cxx/hierarchy.h"
#include "heap/malloc/allocator.h"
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

struct address_map {
	struct target *target;
	struct hierarchy hierarchy;
	struct stack_map stacks;
	struct allocator *allocator; /* NULL if it is none that we know */
	const struct module
		*sanitizer; /* with its code; NULL if there is none */
	struct target_window window;
	bool has_fake_frames; /* see asan_frame.h */
	bool has_stacks;
	struct snapshot *snapshot;
};

/*
 * Read the classes and find the heaps. The zeroed SNAPSHOT is filled by the
 * first scan, and must outlive ATLAS, which needs address_map_fini after a
 * failure too.
 */
bool address_map_init(struct address_map *map, struct target *target,
		      struct snapshot *snapshot, struct error *err);
void address_map_fini(struct address_map *map);

/* Find the stacks, once. It may take a pass over memory. */
bool address_map_find_stacks(struct address_map *map, struct error *err);

/* Each kind embeds this as its first member, and sets the sieve and visit. */
struct address_map_scan {
	struct scan scan;
	struct address_map *map;
	ARRAY(struct scan_hit) postponed;
};

/* If finding the stacks takes a pass over memory, SCAN shares it. */
bool address_map_scan(struct address_map_scan *scan, struct error *err);

/* Have HIT visited again once the stacks are known. */
bool address_map_postpone(struct address_map_scan *scan, struct scan_hit hit,
			  struct error *err);

struct place address_map_place(struct address_map *map, uint64_t address);

/* Whether finding the stacks could not change PLACE. */
bool address_map_is_final(struct address_map *map, const struct place *place);

/* Warn that PLACE is of unknown state, unless its allocator has said why. */
void address_map_warn_unknown(const struct address_map *map,
			      const struct place *place);

static inline bool address_map_word(struct address_map *map, uint64_t address,
				    uint64_t *out)
{
	return scan_read_word(map->target, &map->window, address, out);
}

/* What the word at ADDRESS means as a vtable pointer, or NULL. */
static inline const struct vtable_point *
address_map_vptr(struct address_map *map, uint64_t address)
{
	uint64_t value;

	return address_map_word(map, address, &value)
		       ? hierarchy_point(&map->hierarchy, value)
		       : NULL;
}

const char *place_kind_name(enum place_kind kind);
