#include "heap/references.h"

#include "heap/asan_records.h"

struct finder {
	struct references_scan scan;
	const struct referent *referent;
	struct references *out;
	uint64_t limit;
};

void references_fini(struct references *references)
{
	array_fini(&references->list);
}

static struct referent referent_at(struct address_map *map, uint64_t address)
{
	struct place place = address_map_place(map, address);
	struct object object = object_around(map, &place, address);
	struct chunk chunk = place.chunk;

	if (object.size)
		return (struct referent){ object.address, object.size, place,
					  object };
	if (chunk.merged) {
		struct chunk original = map->allocator->unmerge(
			map->allocator, &chunk,
			object.class ? object.address : address);

		if (original.size)
			chunk = original;
	}
	if (!chunk.size || place.region)
		return (struct referent){ address, 1, place, object };
	return (struct referent){ chunk.start, chunk.size, place, object };
}

bool referent_find(struct address_map *map, uint64_t address,
		   struct referent *out, struct error *err)
{
	struct place place = address_map_place(map, address);

	if (!address_map_is_final(map, &place) &&
	    !address_map_find_stacks(map, err))
		return false;
	*out = referent_at(map, address);
	return hierarchy_check(&map->hierarchy, err);
}

struct place reference_place(struct address_map *map,
			     const struct reference *reference)
{
	const struct os_thread *thread = reference->thread;

	if (!thread)
		return address_map_place(map, reference->address);

	const struct stack_region *region = stack_map_at(
		&map->stacks, thread->regs.value[map->target->arch->sp]);

	if (region && (region->is_tls || region->thread != thread))
		region = NULL;
	return (struct place){ region && region->coro ? PLACE_COROUTINE
						      : PLACE_THREAD,
			       { .state = CHUNK_LIVE },
			       .region = region };
}

void reference_slot(struct address_map *map, const struct reference *reference,
		    const struct stack_region *region, struct slot *out)
{
	if (reference->thread)
		slot_of_register(&map->stacks, region, reference->reg, out);
	else
		slot_at(&map->stacks, region, reference->address, out);
}

static bool is_in_use(struct address_map *map, const struct place *place,
		      uint64_t address)
{
	CLEANUP(slot_fini) struct slot slot = { 0 };
	const struct stack_region *region = place->region;

	if (place->chunk.state == CHUNK_FREED ||
	    place->chunk.state == CHUNK_OVERHEAD)
		return false;
	if (address && region && region->coro && region->coro->on_cpu)
		slot_at(&map->stacks, region, address, &slot);
	return !slot.stale;
}

bool reference_is_live(struct address_map *map,
		       const struct reference *reference, struct place *place)
{
	*place = reference_place(map, reference);
	if (!is_in_use(map, place, reference->address) ||
	    asan_records_hold(map, place, reference->address))
		return false;
	address_map_warn_unknown(map, place);
	return true;
}

static bool visit(struct scan *scan, struct scan_hit hit, struct error *err)
{
	struct references_scan *own = (struct references_scan *)scan;

	if (!own->scan.map->has_stacks)
		return address_map_postpone(&own->scan, hit, err);
	own->on_found(own,
		      (struct reference){ hit.address, .value = hit.value });
	return true;
}

static void search_registers(struct references_scan *scan,
			     const struct os_thread *thread)
{
	for (uint8_t reg = 0; reg < REGS_GENERAL && !scan->scan.scan.done;
	     reg++)
		if (regs_has(&thread->regs, reg))
			scan->on_found(scan,
				       (struct reference){
					       .value = thread->regs.value[reg],
					       .reg = reg,
					       .thread = thread });
}

bool references_scan(struct references_scan *scan,
		     const struct word_filter *filter, struct error *err)
{
	struct address_map *map = scan->scan.map;

	scan->scan.scan = (struct scan){ .filter = *filter, .visit = visit };
	if (!address_map_scan(&scan->scan, err))
		return false;
	array_each (thread, &map->target->threads)
		if (target_thread_is_real(map->target, thread))
			search_registers(scan, thread);
	return hierarchy_check(&map->hierarchy, err);
}

static void on_found(struct references_scan *scan, struct reference reference)
{
	struct finder *finder = (struct finder *)scan;
	const struct referent *referent = finder->referent;
	struct place place;

	if (reference.value - referent->start >= referent->size ||
	    reference.address - referent->start < referent->size ||
	    !reference_is_live(scan->scan.map, &reference, &place))
		return;
	if (finder->out->list.count + 1 >= finder->limit)
		finder->out->limited = scan->scan.scan.done = true;
	no_memory_unless(array_add(&finder->out->list, reference));
}

bool references_find(struct address_map *map, const struct referent *referent,
		     uint64_t limit, struct references *out, struct error *err)
{
	struct finder finder = {
		{ .scan.map = map, .on_found = on_found }, referent, out, limit
	};
	struct word_filter filter = { 0 };

	word_filter_add(&filter, referent->start,
			referent->start + referent->size);
	out->limited = !limit;
	return !limit || references_scan(&finder.scan, &filter, err);
}
