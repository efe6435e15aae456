#include "heap/stale_vtable.h"

#include "heap/typed_field.h"

static enum evidence of_member(struct member member)
{
	if (member.in_union)
		return EVIDENCE_NONE;
	if (member.starts_object)
		return EVIDENCE_FOR;

	/* A program may construct objects in any array. */
	return member.kind && !member.in_array ? EVIDENCE_AGAINST
					       : EVIDENCE_NONE;
}

/* Cached, as DWARF is slow and all objects of a class give the same answer. */
static enum evidence of_field(struct address_map *map, struct cxx_class *class,
			      uint64_t object, uint64_t address)
{
	static enum evidence answers[] = { EVIDENCE_NONE, EVIDENCE_FOR,
					   EVIDENCE_AGAINST };
	enum evidence *known = map_get(&class->evidence, address - object);

	if (known)
		return *known;

	enum evidence found =
		of_member(field_of_object(map, class, object, address, NULL));

	no_memory_unless(
		map_put(&class->evidence, address - object, &answers[found]));
	return found;
}

/* Weak pointers keep std::make_shared's block after its object is destroyed. */
static bool has_expired(struct address_map *map, const struct cxx_class *class,
			uint64_t object)
{
	uint64_t owners;

	return string_starts(class->name, "std::_Sp_counted_ptr_inplace<") &&
	       target_read_uint(map->target,
				object + map->target->arch->word_size, 4,
				&owners) &&
	       !owners;
}

/*
 * Try the guess that CHUNK is one object or, if COOKIE is not 0, an array from
 * `new[]` whose count is in its first COOKIE bytes.
 */
static enum evidence of_block(struct address_map *map,
			      const struct chunk *chunk, uint64_t cookie,
			      uint64_t address)
{
	uint64_t word = map->target->arch->word_size;
	uint64_t first = chunk->start + cookie;
	const struct vtable_point *point =
		address >= first ? address_map_vptr(map, first) : NULL;
	uint64_t count = 1;

	if (!point || point->offset ||
	    (cookie && !address_map_word(map, first - word, &count)))
		return EVIDENCE_NONE;

	struct cxx_class *class = point->vtable->class;
	uint64_t size = hierarchy_size(class);

	if (!size || count > chunk->size / size ||
	    !chunk_fits_request(chunk, cookie + count * size) ||
	    address - first >= count * size || has_expired(map, class, first))
		return EVIDENCE_NONE;

	uint64_t element = address - (address - first) % size;

	return element == address ? EVIDENCE_FOR
				  : of_field(map, class, element, address);
}

enum evidence stale_vtable_check(struct address_map *map,
				 const struct place *place,
				 const struct object *object)
{
	const struct chunk *chunk = &place->chunk;
	uint64_t word = map->target->arch->word_size;
	enum evidence found = EVIDENCE_NONE;

	if (object->address == chunk->start &&
	    (!object->size || chunk_fits_request(chunk, object->size)))
		return EVIDENCE_FOR;
	if (place->module)
		return of_member(field_of_global(place, object->address, NULL));
	for (uint64_t cookie = 0; found == EVIDENCE_NONE && cookie <= 2 * word;
	     cookie += word)
		found = of_block(map, chunk, cookie, object->address);
	return found;
}
