#include "heap/object.h"

#include "heap/frame_slot.h"
#include "heap/freed_class.h"
#include "heap/stale_vtable.h"

enum {
	SEARCH_MAX = 4096 /* how far to look for the start of an object */
};

/* A real object has all its vtable pointers. A stray copy has only one. */
static bool has_all_points(struct address_map *map, uint64_t address,
			   const struct vtable *vtable)
{
	array_each (point, &vtable->points)
		if (point->offset &&
		    address_map_vptr(map, address + point->offset) != point)
			return false;
	return true;
}

/* A frame also holds spilled registers, and data left by earlier calls. */
static bool check_frame(struct address_map *map, const struct place *place,
			struct object *object)
{
	CLEANUP(slot_fini) struct slot slot = { 0 };

	if (place->region->is_tls)
		return true;
	slot_at(&map->stacks, place->region, object->address, &slot);
	if (slot.answer != LOCAL_UNKNOWN)
		return slot.answer == LOCAL_OBJECT;
	object->state = OBJECT_UNKNOWN;
	return true;
}

static bool check_holder(struct address_map *map, const struct place *place,
			 struct object *object)
{
	if (!place->chunk.size || object->state != OBJECT_LIVE)
		return true;

	enum evidence evidence = stale_vtable_check(map, place, object);

	if (evidence == EVIDENCE_NONE)
		object->state = OBJECT_UNKNOWN;
	return evidence != EVIDENCE_AGAINST;
}

struct object object_at(struct address_map *map, const struct place *place,
			uint64_t address, const struct vtable_point *point)
{
	const struct chunk *chunk = &place->chunk;
	const struct vtable *vtable = point->vtable;
	bool starts = chunk->start == address;

	/*
	 * A heap object can have an abstract class while its destructor runs.
	 */
	if (chunk->state == CHUNK_OVERHEAD || point->offset ||
	    (vtable->abstract && !(starts && place->kind == PLACE_HEAP)) ||
	    !has_all_points(map, address, vtable))
		return (struct object){ 0 };

	struct object object = {
		.address = address,
		.size = hierarchy_size(vtable->class),
		.class = vtable->class,
		.state = chunk->state == CHUNK_LIVE ? OBJECT_LIVE
						    : OBJECT_UNKNOWN,
		.kind = place->kind,
		.embedded = chunk->size && !starts && !place->region,
	};

	if ((chunk->size &&
	     object.size > chunk->start + chunk->size - address) ||
	    !(place->region ? check_frame : check_holder)(map, place, &object))
		return (struct object){ 0 };
	return object;
}

/* The whole object of the vtable pointer at AT, if it holds ADDRESS. */
static struct object holder_from(struct address_map *map,
				 const struct place *place, uint64_t at,
				 uint64_t address)
{
	const struct vtable_point *point = address_map_vptr(map, at);
	struct object object = { 0 };

	if (point && place->chunk.state == CHUNK_FREED)
		object = freed_class_infer(map, place, at, point);
	else if (point)
		object = object_at(map, place, at, point);

	/* Without DWARF, assume that an object that starts a block fills it. */
	bool holds = object.size ? address - object.address < object.size
				 : object.address == address ||
					   object.address == place->chunk.start;

	return holds ? object : (struct object){ 0 };
}

struct object object_around(struct address_map *map, const struct place *place,
			    uint64_t address)
{
	const struct chunk *chunk = &place->chunk;
	uint64_t word = map->target->arch->word_size;
	uint64_t from = address - address % word;
	struct object object = { 0 };

	if (chunk->size)
		object = holder_from(map, place, chunk->start, address);
	for (uint64_t at = from;
	     !object.class && from - at < SEARCH_MAX && at >= chunk->start;
	     at -= word)
		object = holder_from(map, place, at, address);

	/* The vtable pointers left by a freed object may follow ADDRESS. */
	for (uint64_t at = from;
	     !object.class && chunk->state == CHUNK_FREED &&
	     at - from < SEARCH_MAX && chunk_holds(chunk, at);
	     at += word)
		object = holder_from(map, place, at, address);
	return object;
}
