#include "heap/instances.h"

#include "heap/freed_class.h"

/*
 * MODULE's constant objects. The main scan sees them only in some targets, so
 * it ignores them, and a second pass finds them.
 */
static struct word_filter_range constants(const struct module *module)
{
	GElf_Shdr header;

	if (!image_section(module->image, ".data.rel.ro", &header) ||
	    !image_bytes(module->image, header.sh_addr, header.sh_size))
		return (struct word_filter_range){ 0 };
	return (struct word_filter_range){ header.sh_addr + module->bias,
					   header.sh_size };
}

static bool is_in_this_pass(const struct instances *instances,
			    const struct module *module, uint64_t address)
{
	if (!module || instances->in_constants)
		return true;

	struct word_filter_range range = constants(module);

	return address - range.low >= range.size;
}

/* A freed object may leave several vtable pointers. Count it at the first. */
static struct object find_freed(struct instances *instances,
				const struct place *place, uint64_t address,
				const struct vtable_point *point)
{
	struct address_map *map = instances->scan.map;
	uint64_t word = map->target->arch->word_size;

	if (!instances->with_freed)
		return (struct object){ 0 };

	struct object object = freed_class_infer(map, place, address, point);

	for (uint64_t at = object.address; object.class && at < address;
	     at += word) {
		const struct vtable_point *earlier = address_map_vptr(map, at);

		if (earlier && freed_class_infer(map, place, at, earlier).class)
			return (struct object){ 0 };
	}
	return object;
}

static void warn_unknown(struct address_map *map, const struct place *place)
{
	if (place->region)
		warnings_add(
			map->target->warnings,
			"debug information does not locate the variables of "
			"some frames, so an object there may be a stale copy");
	else if (place->chunk.state == CHUNK_LIVE)
		warnings_add(
			map->target->warnings,
			"some vtable pointers lie in buffers, or in blocks "
			"of unknown type such as a container's, so they "
			"may be left over from earlier objects");
	else
		address_map_warn_unknown(map, place);
}

static bool starts_selected(const struct vtable_point *point)
{
	return !point->offset && point->vtable->class->selected;
}

static bool visit(struct scan *scan, struct scan_hit hit, struct error *err)
{
	struct instances *instances = (struct instances *)scan;
	struct address_map *map = instances->scan.map;
	const struct vtable_point *point =
		hierarchy_point(&map->hierarchy, hit.value);

	if (!point || !(instances->with_freed || starts_selected(point)))
		return true;

	struct place place = address_map_place(map, hit.address);
	struct object object = { 0 };

	if (!address_map_is_final(map, &place))
		return address_map_postpone(&instances->scan, hit, err);
	if (place.chunk.state == CHUNK_FREED)
		object = find_freed(instances, &place, hit.address, point);
	else if (starts_selected(point))
		object = object_at(map, &place, hit.address, point);
	if (!object.class || !object.class->selected ||
	    !is_in_this_pass(instances, place.module, hit.address))
		return true;
	if (object.state == OBJECT_UNKNOWN)
		warn_unknown(map, &place);
	instances->on_found(instances, &object);
	return true;
}

/* Without PIE, constant objects are in .rodata, which only the file has. */
static bool scan_read_only(struct instances *instances,
			   const struct module *module, struct error *err)
{
	struct address_map *map = instances->scan.map;
	struct scan *scan = &instances->scan.scan;
	uint64_t word = map->target->arch->word_size;
	GElf_Shdr header;
	bool ok = true;

	if (module->image->header.e_type != ET_EXEC ||
	    !image_section(module->image, ".rodata", &header))
		return true;

	const uint8_t *bytes =
		image_bytes(module->image, header.sh_addr, header.sh_size);

	if (!bytes)
		return true;
	map->window =
		(struct target_window){ header.sh_addr, header.sh_size, bytes };
	for (uint64_t at = -header.sh_addr % word;
	     ok && !scan->done && at + word <= header.sh_size; at += word)
		ok = visit(scan,
			   (struct scan_hit){
				   header.sh_addr + at,
				   target_word(map->target, bytes + at) },
			   err);
	map->window = (struct target_window){ 0 };
	return ok;
}

static void warn_unrecoverable(struct address_map *map)
{
	if (!map->allocator) {
		warnings_add_damage(map->target->warnings,
				    "freed objects cannot be found, because "
				    "the allocator is unknown");
		return;
	}
	array_each (vtable, &map->hierarchy.vtables)
		if ((*vtable)->class->selected && !(*vtable)->abstract &&
		    !freed_class_is_recoverable(map, *vtable)) {
			warnings_add_damage(
				map->target->warnings,
				"freeing overwrites every vtable "
				"pointer of a class such as %s, so its "
				"freed objects may be missing",
				(*vtable)->class->name);
			return;
		}
}

bool instances_find(struct instances *instances, struct error *err)
{
	struct address_map *map = instances->scan.map;
	struct scan *scan = &instances->scan.scan;

	scan->visit = visit;
	array_each (vtable, &map->hierarchy.vtables)
		array_each (point, &(*vtable)->points)
			if (instances->with_freed || starts_selected(point))
				word_filter_add(&scan->filter, point->address,
						point->address + 1);
	if (!scan->filter.ranges[0].size)
		return true;
	if (!address_map_scan(&instances->scan, err))
		return false;
	scan->leave = NULL;
	instances->in_constants = true;
	array_each (module, &map->target->modules) {
		struct word_filter_range range = constants(module);

		if (!scan->done &&
		    (!scan_span(scan, range.low, range.low + range.size, err) ||
		     !scan_read_only(instances, module, err)))
			return false;
	}
	if (instances->with_freed)
		warn_unrecoverable(map);
	return hierarchy_check(&map->hierarchy, err);
}
