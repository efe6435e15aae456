#include "heap/references.h"

#include "base/util.h"
#include "heap/slot.h"

enum {
	STEPS_MAX = 256, /* each is a pass over memory */
	NODES_MAX = 1 << 19,
};

/* A block from which the referent can be reached. */
struct node {
	uint64_t start, size;
	struct reference onward; /* its pointer to the node numbered NEXT */
	size_t next;
};

struct finder {
	struct atlas_scan scan;
	struct references *out;
	uint64_t limit;
	ARRAY(struct node) nodes;
	size_t first, end; /* those that are sought now, by address */

	bool wants_path;
	unsigned root_rank; /* of the best chain so far, or 0 */
	struct map seen;    /* the start of each node */
};

void references_fini(struct references *references)
{
	array_fini(&references->list);
}

static void finder_fini(struct finder *finder)
{
	array_fini(&finder->nodes);
	map_fini(&finder->seen, NULL);
}

static struct referent referent_at(struct atlas *atlas, uint64_t address)
{
	struct place place = atlas_place(atlas, address);
	struct object object = object_around(atlas, &place, address);
	struct chunk chunk = place.chunk;

	if (object.size)
		return (struct referent){ object.address, object.size, place,
					  object };
	if (chunk.merged) {
		struct chunk former = atlas->allocator->former(
			atlas->allocator, &chunk,
			object.class ? object.address : address);

		if (former.size)
			chunk = former;
	}
	if (!chunk.size || place.region)
		return (struct referent){ address, 1, place, object };
	return (struct referent){ chunk.start, chunk.size, place, object };
}

bool referent_find(struct atlas *atlas, uint64_t address, struct referent *out,
		   struct error *err)
{
	struct place place = atlas_place(atlas, address);

	if (!atlas_is_settled(atlas, &place) && !atlas_find_stacks(atlas, err))
		return false;
	*out = referent_at(atlas, address);
	return hierarchy_check(&atlas->hierarchy, err);
}

struct place references_place(struct atlas *atlas,
			      const struct reference *reference)
{
	const struct os_thread *thread = reference->thread;

	if (!thread)
		return atlas_place(atlas, reference->address);

	const struct stack_region *region = stack_map_at(
		&atlas->stacks, thread->regs.value[atlas->target->arch->sp]);

	if (region && (region->is_tls || region->thread != thread))
		region = NULL;
	return (struct place){ region && region->coro ? PLACE_COROUTINE
						      : PLACE_THREAD,
			       { .state = CHUNK_LIVE },
			       .region = region };
}

static bool is_in_use(struct atlas *atlas, const struct place *place,
		      uint64_t address)
{
	CLEANUP(slot_fini) struct slot slot = { 0 };
	const struct stack_region *region = place->region;

	if (place->chunk.state == CHUNK_FREED ||
	    place->chunk.state == CHUNK_OVERHEAD)
		return false;
	if (address && region && region->coro && region->coro->on_cpu)
		atlas->hierarchy.failed |=
			!slot_at(&atlas->stacks, region, address, &slot);
	return !slot.stale;
}

/* A word in a buffer, or in no variable, is more likely a stale one. */
static unsigned rank_root(struct atlas *atlas, const struct place *place,
			  uint64_t address)
{
	CLEANUP(slot_fini) struct slot slot = { 0 };

	if (place->symbol)
		return 3;
	if (address && place->region)
		atlas->hierarchy.failed |=
			!slot_at(&atlas->stacks, place->region, address, &slot);
	return slot.name.length && !strpbrk(slot.name.data, "[.") ? 2 : 1;
}

static bool end_path(struct finder *finder, const struct place *place,
		     struct reference root, size_t next)
{
	unsigned rank = rank_root(finder->scan.atlas, place, root.address);

	if (rank <= finder->root_rank)
		return true;
	finder->root_rank = rank;
	finder->out->list.count = 0;

	bool ok = array_add(&finder->out->list, root);

	for (; ok && next; next = finder->nodes.items[next].next)
		ok = array_add(&finder->out->list,
			       finder->nodes.items[next].onward);
	return ok;
}

static bool extend_path(struct finder *finder, const struct place *place,
			struct reference reference, size_t next)
{
	struct node node = { place->chunk.start, place->chunk.size, reference,
			     next };

	if (place->kind != PLACE_HEAP)
		return end_path(finder, place, reference, next);
	if (!node.size) {
		struct object object = object_around(finder->scan.atlas, place,
						     reference.address);

		node.start = object.address;
		node.size = object.size;
	}
	if (!node.size || finder->nodes.count == NODES_MAX) {
		finder->out->limited = true;
		return true;
	}
	return map_get(&finder->seen, node.start) ||
	       (map_put(&finder->seen, node.start, finder) &&
		array_add(&finder->nodes, node));
}

static bool consider(struct finder *finder, struct reference reference)
{
	struct atlas *atlas = finder->scan.atlas;
	const struct node *node = array_search_floor(
		finder->nodes.items + finder->first,
		finder->end - finder->first, sizeof(*node), reference.value);

	if (!node || reference.value - node->start >= node->size ||
	    reference.address - node->start < node->size)
		return true;

	struct place place = references_place(atlas, &reference);

	if (!is_in_use(atlas, &place, reference.address))
		return true;
	atlas_doubt(atlas, &place);
	if (finder->wants_path)
		return extend_path(finder, &place, reference,
				   node - finder->nodes.items);
	if (finder->out->list.count + 1 >= finder->limit)
		finder->out->limited = finder->scan.scan.done = true;
	return array_add(&finder->out->list, reference);
}

static bool visit(struct scan *scan, struct scan_hit hit, struct error *err)
{
	struct finder *finder = (struct finder *)scan;

	if (!finder->scan.atlas->has_stacks)
		return atlas_postpone(&finder->scan, hit, err);
	return consider(finder, (struct reference){ hit.address,
						    .value = hit.value }) ||
	       error_no_memory(err);
}

static bool search_registers(struct finder *finder)
{
	const struct target *target = finder->scan.atlas->target;
	bool ok = true;

	array_each (thread, &target->threads)
		for (uint8_t reg = 0;
		     reg < REGS_GENERAL && !finder->scan.scan.done; reg++)
			if (regs_has(&thread->regs, reg) &&
			    target_thread_is_real(target, thread))
				ok &= consider(finder,
					       (struct reference){
						       0,
						       thread->regs.value[reg],
						       reg, thread });
	return ok;
}

/* One pass, for the pointers into the nodes that are new since the last. */
static bool search(struct finder *finder, struct error *err)
{
	struct scan *scan = &finder->scan.scan;

	finder->first = finder->end;
	finder->end = finder->nodes.count;
	qsort(finder->nodes.items + finder->first, finder->end - finder->first,
	      sizeof(struct node), array_by_address);
	*scan = (struct scan){ .visit = visit };
	for (size_t i = finder->first; i < finder->end; i++) {
		const struct node *node = &finder->nodes.items[i];

		sieve_add(&scan->sieve, node->start, node->start + node->size);
	}
	return atlas_scan(&finder->scan, err) &&
	       (search_registers(finder) || error_no_memory(err));
}

static bool run(struct finder *finder, const struct referent *referent,
		struct error *err)
{
	if (!array_add(&finder->nodes, (struct node){ referent->start,
						      .size = referent->size }))
		return error_no_memory(err);
	for (size_t step = 0;
	     finder->end < finder->nodes.count && !finder->root_rank; step++) {
		if (step == STEPS_MAX) {
			finder->out->limited = true;
			break;
		}
		if (!search(finder, err))
			return false;
	}
	return hierarchy_check(&finder->scan.atlas->hierarchy, err);
}

bool references_find(struct atlas *atlas, const struct referent *referent,
		     uint64_t limit, struct references *out, struct error *err)
{
	CLEANUP(finder_fini)
	struct finder finder = { .scan.atlas = atlas,
				 .out = out,
				 .limit = limit };

	out->limited = !limit;
	return !limit || run(&finder, referent, err);
}

bool references_find_path(struct atlas *atlas, const struct referent *referent,
			  struct references *out, struct error *err)
{
	CLEANUP(finder_fini)
	struct finder finder = { .scan.atlas = atlas,
				 .out = out,
				 .wants_path = true };

	return run(&finder, referent, err);
}
