#include "heap/freed_class.h"

/* How well a class fits a freed block, from worst to best. */
enum fit {
	FIT_NONE,
	FIT_ROOM, /* the block is large enough; its exact size is unknown */
	FIT_SIZE, /* the block has the size of the class */
	FIT_OWN,  /* and the vtable pointer is the class's own */
};

bool freed_class_is_recoverable(const struct address_map *map,
				const struct vtable *vtable)
{
	array_each (point, &vtable->points)
		if (point->offset >= map->allocator->overwritten_by_free)
			return true;
	return false;
}

/* Each vtable pointer that free has left must be of the class or a base. */
static bool has_pattern(struct address_map *map, const struct chunk *block,
			const struct vtable *vtable)
{
	array_each (point, &vtable->points) {
		if (!chunk_holds(block, block->start + point->offset))
			return false;

		const struct vtable_point *left =
			address_map_vptr(map, block->start + point->offset);

		if (left ? !hierarchy_descends(&map->hierarchy, vtable->class,
					       left->vtable->class)
			 : point->offset >= map->allocator->overwritten_by_free)
			return false;
	}
	return true;
}

static enum fit try_class(struct address_map *map, const struct chunk *chunk,
			  uint64_t start, const struct vtable *vtable)
{
	struct chunk block =
		chunk->merged
			? map->allocator->unmerge(map->allocator, chunk, start)
			: *chunk;

	if (block.start != start || !has_pattern(map, &block, vtable))
		return FIT_NONE;

	uint64_t size = hierarchy_size(vtable->class);

	if (size > block.size)
		return FIT_NONE;
	if (size && block.size - size <= block.slack)
		return FIT_SIZE;
	return block.merged || !size ? FIT_ROOM : FIT_NONE;
}

static void add_candidate(struct object *object, struct cxx_class *class)
{
	for (size_t i = 0; i < object->alternative_count; i++)
		if (object->alternatives[i] == class)
			return;
	if (class == object->class)
		return;

	/*
	 * Prefer the class that the user asked for; the rest are alternatives.
	 */
	if (class->selected && !object->class->selected) {
		struct cxx_class *was = object->class;

		object->class = class;
		class = was;
	}
	if (object->alternative_count < OBJECT_CANDIDATES_MAX - 1)
		object->alternatives[object->alternative_count++] = class;
}

struct object freed_class_infer(struct address_map *map,
				const struct place *place, uint64_t address,
				const struct vtable_point *point)
{
	struct cxx_class *base = point->vtable->class;
	struct object object = { 0 };
	enum fit best = FIT_ROOM;

	hierarchy_find_concrete(&map->hierarchy, base);
	array_each (subclass, &base->concrete)
		array_each (own, &(*subclass)->points) {
			uint64_t start = address - own->offset;
			enum fit fit = own->offset >= point->offset
					       ? try_class(map, &place->chunk,
							   start, *subclass)
					       : FIT_NONE;

			if (fit == FIT_SIZE && own == point)
				fit = FIT_OWN;
			if (fit > best || (fit == best && !object.class)) {
				best = fit;
				object = (struct object){
					start, .class = (*subclass)->class,
					.state = OBJECT_FREED
				};
			} else if (fit == best && start == object.address) {
				add_candidate(&object, (*subclass)->class);
			}
		}
	if (object.class)
		object.size = hierarchy_size(object.class);
	return object;
}
