#include "heap/references.h"

#include "base/util.h"
#include "heap/asan_records.h"
#include "heap/frame_slot.h"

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

static struct referent referent_at(struct addresses *addresses,
				   uint64_t address)
{
	struct place place = address_map_place(addresses, address);
	struct object object = object_around(addresses, &place, address);
	struct chunk chunk = place.chunk;

	if (object.size)
		return (struct referent){ object.address, object.size, place,
					  object };
	if (chunk.merged) {
		struct chunk former = addresses->allocator->former(
			addresses->allocator, &chunk,
			object.class ? object.address : address);

		if (former.size)
			chunk = former;
	}
	if (!chunk.size || place.region)
		return (struct referent){ address, 1, place, object };
	return (struct referent){ chunk.start, chunk.size, place, object };
}

bool referent_find(struct addresses *addresses, uint64_t address,
		   struct referent *out, struct error *err)
{
	struct place place = address_map_place(addresses, address);

	if (!address_map_is_settled(addresses, &place) &&
	    !address_map_find_stacks(addresses, err))
		return false;
	*out = referent_at(addresses, address);
	return hierarchy_check(&addresses->hierarchy, err);
}

struct place references_place(struct addresses *addresses,
			      const struct reference *reference)
{
	const struct os_thread *thread = reference->thread;

	if (!thread)
		return address_map_place(addresses, reference->address);

	const struct stack_region *region =
		stack_map_at(&addresses->stacks,
			     thread->regs.value[addresses->target->arch->sp]);

	if (region && (region->is_tls || region->thread != thread))
		region = NULL;
	return (struct place){ region && region->coro ? PLACE_COROUTINE
						      : PLACE_THREAD,
			       { .state = CHUNK_LIVE },
			       .region = region };
}

static bool is_in_use(struct addresses *addresses, const struct place *place,
		      uint64_t address)
{
	CLEANUP(slot_fini) struct slot slot = { 0 };
	const struct stack_region *region = place->region;

	if (place->chunk.state == CHUNK_FREED ||
	    place->chunk.state == CHUNK_OVERHEAD)
		return false;
	if (address && region && region->coro && region->coro->on_cpu)
		addresses->hierarchy.failed |=
			!slot_at(&addresses->stacks, region, address, &slot);
	return !slot.stale;
}

bool references_counts(struct addresses *addresses,
		       const struct reference *reference, struct place *place)
{
	*place = references_place(addresses, reference);
	if (!is_in_use(addresses, place, reference->address) ||
	    asan_records_hold(addresses, place, reference->address))
		return false;
	address_map_doubt(addresses, place);
	return true;
}

static bool visit(struct scan *scan, struct scan_hit hit, struct error *err)
{
	struct references_scan *own = (struct references_scan *)scan;

	if (!own->scan.addresses->has_stacks)
		return address_map_postpone(&own->scan, hit, err);
	return own->take(own, (struct reference){ hit.address,
						  .value = hit.value }) ||
	       error_no_memory(err);
}

static bool search_registers(struct references_scan *scan)
{
	const struct target *target = scan->scan.addresses->target;
	bool ok = true;

	array_each (thread, &target->threads)
		for (uint8_t reg = 0;
		     reg < REGS_GENERAL && !scan->scan.scan.done; reg++)
			if (regs_has(&thread->regs, reg) &&
			    target_thread_is_real(target, thread))
				ok &= scan->take(
					scan,
					(struct reference){
						.value =
							thread->regs.value[reg],
						.reg = reg,
						.thread = thread });
	return ok;
}

bool references_scan(struct references_scan *scan, const struct filter *filter,
		     struct error *err)
{
	scan->scan.scan = (struct scan){ .filter = *filter, .visit = visit };
	return address_map_scan(&scan->scan, err) &&
	       (search_registers(scan) || error_no_memory(err)) &&
	       hierarchy_check(&scan->scan.addresses->hierarchy, err);
}

static bool take(struct references_scan *scan, struct reference reference)
{
	struct finder *finder = (struct finder *)scan;
	const struct referent *referent = finder->referent;
	struct place place;

	if (reference.value - referent->start >= referent->size ||
	    reference.address - referent->start < referent->size ||
	    !references_counts(scan->scan.addresses, &reference, &place))
		return true;
	if (finder->out->list.count + 1 >= finder->limit)
		finder->out->limited = scan->scan.scan.done = true;
	return array_add(&finder->out->list, reference);
}

bool references_find(struct addresses *addresses,
		     const struct referent *referent, uint64_t limit,
		     struct references *out, struct error *err)
{
	struct finder finder = { { .scan.addresses = addresses, .take = take },
				 referent,
				 out,
				 limit };
	struct filter filter = { 0 };

	word_filter_add(&filter, referent->start,
			referent->start + referent->size);
	out->limited = !limit;
	return !limit || references_scan(&finder.scan, &filter, err);
}
