#include "heap/chain_step.h"

#include "heap/typed_field.h"

static enum doubt doubt_of(const struct member *member)
{
	if (member->kind == MEMBER_BUFFER)
		return DOUBT_BUFFER;
	if (member->kind == MEMBER_NUMBER)
		return DOUBT_NUMBER;
	if (member->kind == MEMBER_UNKNOWN)
		return DOUBT_NO_TYPE;
	return member->in_union ? DOUBT_UNION : DOUBT_NONE;
}

static void classify_on_stack(struct address_map *map, struct step *step)
{
	CLEANUP(slot_fini) struct slot slot = { 0 };
	const struct stack_region *region = step->place.region;

	if (region)
		reference_slot(map, &step->reference, region, &slot);
	step->member = slot.member;
	step->doubt = slot.name.length || (region && region->is_tls)
			      ? doubt_of(&slot.member)
			      : DOUBT_NO_VARIABLE;
}

struct step step_new(struct address_map *map, struct reference reference,
		     const struct place *place)
{
	struct step step = { reference, .place = *place };
	uint64_t address = reference.address;

	if (place->region || reference.thread) {
		classify_on_stack(map, &step);
		return step;
	}
	if (place->module) {
		step.member = field_of_global(place, address, NULL);
	} else {
		struct object object = object_around(map, place, address);

		step.untyped =
			!object.size || (object.state != OBJECT_LIVE &&
					 place->chunk.state == CHUNK_LIVE);
		if (!step.untyped)
			step.member =
				field_of_object(map, object.class,
						object.address, address, NULL);
	}
	step.doubt = doubt_of(&step.member);
	return step;
}

/*
 * A std::vector has three pointers: start, end and end of capacity. If the word
 * at POINTER is one of them, and CHUNK is the vector's storage, return the end.
 * Otherwise return 0.
 */
static uint64_t end_of_vector(struct address_map *map, uint64_t pointer,
			      const struct chunk *chunk)
{
	uint64_t word = map->target->arch->word_size;
	uint64_t start;
	uint64_t end;
	uint64_t capacity;

	for (uint64_t at = pointer; pointer && pointer - at <= 2 * word;
	     at -= word)
		if (address_map_word(map, at, &start) &&
		    start == chunk->start &&
		    address_map_word(map, at + word, &end) &&
		    address_map_word(map, at + 2 * word, &capacity) &&
		    start <= end && end <= capacity && start < capacity &&
		    chunk_fits_request(chunk, capacity - start))
			return end;
	return 0;
}

/* libstdc++ links nodes by their base class. The element follows the base. */
static bool is_node(Dwarf_Die *type)
{
	const char *name = dwarf_diename(type);

	return string_starts(name, "_") && strstr(name, "_node_base");
}

static struct member member_of_node(const struct member *link, Dwarf_Die *node,
				    uint64_t size, uint64_t offset)
{
	Dwarf_Die element = link->element;
	struct member member;

	if (offset >= size)
		return member_at(link->image, &element, offset - size, NULL);
	member = member_at(link->image, node, offset, NULL);
	member.element = element;
	return member;
}

/*
 * LINK holds VALUE, and so says that STEP's block is a TYPE or an array of it.
 */
static void classify_by_type(struct step *step, const struct member *link,
			     Dwarf_Die *type, uint64_t value, bool in_vector)
{
	const struct chunk *chunk = &step->place.chunk;
	uint64_t size = member_type_size(link->image, type);
	uint64_t start = in_vector ? chunk->start : value;
	uint64_t offset = step->reference.address - start;
	bool in_container = link->element.addr && value == chunk->start;

	if (!size || step->reference.address < start)
		return;
	if (in_container && is_node(type)) {
		step->member = member_of_node(link, type, size, offset);
		step->doubt = doubt_of(&step->member);
		return;
	}
	if (offset >= size && !in_vector && class_is_aggregate(type) &&
	    !chunk_fits_request(chunk, chunk->size - chunk->size % size))
		return;
	step->member = member_at(link->image, type, offset % size, NULL);
	step->doubt = doubt_of(&step->member);

	/* These are the buckets of a hash table. */
	if (in_container && !class_is_aggregate(type)) {
		step->member.element = link->element;
		return;
	}
	if (in_vector || (offset < size && (start != chunk->start ||
					    chunk_fits_request(chunk, size))))
		return;
	if (step->doubt == DOUBT_NUMBER && !class_is_aggregate(type))
		step->doubt = DOUBT_BUFFER;
	else if (step->doubt == DOUBT_NONE)
		step->doubt = DOUBT_NO_LENGTH;
}

void step_follow(struct address_map *map, const struct step *before,
		 struct step *step)
{
	uint64_t end = end_of_vector(map, before->reference.address,
				     &step->place.chunk);
	Dwarf_Die pointer = before->member.type;
	Dwarf_Die type;

	step->member = (struct member){ 0 };
	step->doubt = DOUBT_NO_TYPE;
	if (before->member.kind == MEMBER_POINTER && pointer.addr &&
	    die_type(&pointer, &type))
		classify_by_type(step, &before->member, &type,
				 before->reference.value, end != 0);
	if (end && step->reference.address >= end)
		step->doubt = DOUBT_SPARE_CAPACITY;
}
