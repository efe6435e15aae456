/*
 * Says what an address of the target is: heap, stack or global, and whether it
 * is in use. The other files of this folder build on it.
 */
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

	/* The block, variable or stack. Dead stack is CHUNK_OVERHEAD. */
	struct chunk chunk;
	const struct module *module;	   /* for a global */
	const char *symbol;		   /* for a global; NULL if unknown */
	const struct stack_region *region; /* for a stack */
};

struct address_map {
	struct target *target;
	struct hierarchy hierarchy;
	struct stack_map stacks;
	struct allocator *allocator;	/* NULL if it is unknown */
	const struct module *sanitizer; /* its runtime, or NULL */
	struct target_window window;	/* what the scan has read last */
	bool has_fake_frames;		/* see asan_frame.h */
	bool has_stacks;
	struct snapshot *snapshot;
};

/*
 * Read the classes and find the heaps. SNAPSHOT starts zeroed, is filled by the
 * first scan, and must outlive MAP. Call address_map_fini after a failure too.
 */
bool address_map_init(struct address_map *map, struct snapshot_cache *cache,
		      struct snapshot *snapshot, struct error *err);
void address_map_fini(struct address_map *map);

/* Find the stacks, once. */
bool address_map_find_stacks(struct address_map *map, struct error *err);

/* Run SCAN over all memory, and find the stacks in the same pass. */
bool address_map_pass(struct address_map *map, struct scan *scan,
		      struct error *err);

/* Embed this as a first member, and set MAP, SCAN.filter and SCAN.visit. */
struct address_map_scan {
	struct scan scan;
	struct address_map *map;
	ARRAY(struct scan_hit) postponed;
};

/* As address_map_pass, and then visit the hits that were postponed. */
bool address_map_scan(struct address_map_scan *scan, struct error *err);

/* Visit HIT again when the stacks are known. */
bool address_map_postpone(struct address_map_scan *scan, struct scan_hit hit,
			  struct error *err);

struct place address_map_place(struct address_map *map, uint64_t address);

/* Whether PLACE is right even if the stacks have not been found yet. */
bool address_map_is_final(struct address_map *map, const struct place *place);

/* Warn if PLACE may be live or freed. */
static inline void address_map_warn_unknown(const struct address_map *map,
					    const struct place *place)
{
	allocator_warn_unknown(map->allocator, &place->chunk,
			       map->target->warnings);
}

static inline bool address_map_word(struct address_map *map, uint64_t address,
				    uint64_t *out)
{
	return scan_read_word(map->target, &map->window, address, out);
}

/* The address point that the word at ADDRESS points to, or NULL. */
static inline const struct vtable_point *
address_map_vptr(struct address_map *map, uint64_t address)
{
	uint64_t value;

	return address_map_word(map, address, &value)
		       ? hierarchy_point(&map->hierarchy, value)
		       : NULL;
}

const char *place_kind_name(enum place_kind kind);
