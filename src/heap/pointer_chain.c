/*
 * A breadth-first search, backward from the referent. Each pass over memory
 * finds the pointers into the blocks that the previous pass found.
 */
#include "heap/pointer_chain.h"

#include "heap/chain_step.h"

enum {
	PASSES_MAX = 256,
	EXTRA_PASSES = 24, /* after a doubtful chain, to find a better one */
	NODES_MAX = 1 << 19,

	/* Until a block's type is known, several of its pointers are kept. */
	NODES_PER_BLOCK_MAX = 256,
	PASSES_PER_BLOCK_MAX = 2, /* passes that may add such nodes */
};

/* A chain's cost is a sum of these. Many of one cost less than the next. */
static const uint64_t STACK_ROOT = 1;
static const uint64_t STEP = 2;
static const uint64_t UNPROVEN = UINT64_C(1) << 10;
static const uint64_t LIKELY_STALE = UINT64_C(1) << 20;

/*
 * A block, and one pointer in it that leads toward the referent. The referent
 * is node 0. The nodes that one pass finds for a block are adjacent.
 */
struct node {
	uint64_t start, size;
	struct reference pointer; /* it points to the block of node NEXT */
	uint32_t next;		  /* the last of that block's nodes */
	bool untyped; /* as in struct step; COST is then a lower bound */
	uint64_t cost;
};

/* What is known about the nodes of one block. */
struct visits {
	uint64_t least_cost;
	size_t pass; /* search->first in the last pass that added a node */
	unsigned count, passes;
};

struct search {
	struct references_scan scan;
	ARRAY(struct node) nodes;
	size_t first, end;  /* the nodes of this pass, sorted by address */
	struct map seen;    /* the start of a block -> struct visits */
	struct node root;   /* of the best chain so far */
	uint64_t abandoned; /* the lowest cost of a chain not followed */
};

static void search_fini(struct search *search)
{
	array_fini(&search->nodes);
	map_fini(&search->seen, free);
}

static uint64_t cost_of(enum doubt doubt)
{
	if (doubt == DOUBT_NONE)
		return STEP;
	return STEP + (doubt < DOUBT_NUMBER ? UNPROVEN : LIKELY_STALE);
}

/*
 * Move STEP forward into the block of node NEXT. Of that block's nodes, use the
 * cheapest, and return it.
 */
static const struct node *advance(struct search *search, struct step *step,
				  size_t next)
{
	struct address_map *map = search->scan.scan.map;
	const struct node *nodes = search->nodes.items;
	const struct step before = *step;
	const struct node *best = &nodes[next];
	uint64_t least = UINT64_MAX;

	for (size_t i = next; i && nodes[i].start == nodes[next].start; i--) {
		const struct node *node = &nodes[i];
		struct step after = { node->pointer, .untyped = node->untyped };
		uint64_t cost = node->cost;

		if (cost > least)
			continue;
		if (node->untyped) {
			after.place =
				address_map_place(map, node->pointer.address);
			step_follow(map, &before, &after);
			cost += cost_of(after.doubt) - STEP;
		}
		if (cost <= least) {
			least = cost;
			best = node;
			*step = after;
		}
	}
	return best;
}

static uint64_t least_cost(const struct search *search, size_t next)
{
	const struct node *nodes = search->nodes.items;
	uint64_t least = nodes[next].cost;

	for (size_t i = next; i && nodes[i].start == nodes[next].start; i--)
		least = MIN(least, nodes[i].cost);
	return least;
}

/* The cost of the chain that starts with STEP and continues at node NEXT. */
static uint64_t cost_from(struct search *search, struct step step, size_t next)
{
	uint64_t cost = cost_of(step.doubt);

	if (step.untyped)
		return STEP + least_cost(search, next);
	while (next) {
		const struct node *node = advance(search, &step, next);

		if (!node->untyped)
			return cost + node->cost;
		cost += cost_of(step.doubt);
		next = node->next;
	}
	return cost;
}

static void abandon(struct search *search, uint64_t cost)
{
	search->abandoned = MIN(search->abandoned, cost);
}

static bool is_worth_adding(const struct search *search,
			    const struct node *node,
			    const struct visits *visits)
{
	const struct node *next = &search->nodes.items[node->next];

	if (!visits->count || node->cost < visits->least_cost)
		return true;
	if (!node->untyped || visits->count >= NODES_PER_BLOCK_MAX)
		return false;

	/* Ignore a pointer to a block that points straight back. */
	return visits->pass == search->first ||
	       (visits->passes < PASSES_PER_BLOCK_MAX &&
		search->nodes.items[next->next].start != node->start);
}

static void add_node(struct search *search, struct node node)
{
	struct visits *visits =
		map_get(&search->seen, node.start)
			?: map_put_new(&search->seen, node.start,
				       sizeof(*visits));

	if (!visits || !is_worth_adding(search, &node, visits))
		return;
	visits->passes += !visits->count || visits->pass != search->first;
	visits->pass = search->first;
	if (!visits->count++ || node.cost < visits->least_cost)
		visits->least_cost = node.cost;
	no_memory_unless(array_add(&search->nodes, node));
}

/* STEP points into the block of node NEXT. Make it a root or a new node. */
static void extend(struct search *search, const struct step *step, size_t next)
{
	const struct place *place = &step->place;
	struct node node = {
		place->chunk.start, place->chunk.size,
		step->reference,    next,
		step->untyped,	    cost_from(search, *step, next)
	};

	if (place->kind != PLACE_HEAP) {
		node.cost += place->module ? 0 : STACK_ROOT;
		if (node.cost < search->root.cost)
			search->root = node;
		return;
	}
	if (!node.size) {
		struct object object = object_around(
			search->scan.scan.map, place, node.pointer.address);

		node.start = object.address;
		node.size = object.size;
	}
	if (!node.size || search->nodes.count == NODES_MAX)
		abandon(search, node.cost);
	else if (node.start != search->nodes.items->start)
		add_node(search, node);
}

static void on_found(struct references_scan *scan, struct reference reference)
{
	struct search *search = (struct search *)scan;
	struct address_map *map = scan->scan.map;
	const struct node *last = array_search_floor(
		search->nodes.items + search->first,
		search->end - search->first, sizeof(*last), reference.value);
	struct place place;

	if (!last || reference.value - last->start >= last->size ||
	    reference.address - last->start < last->size ||
	    !reference_is_live(map, &reference, &place))
		return;

	struct step step = step_new(map, reference, &place);

	extend(search, &step, last - search->nodes.items);
}

/* Choose the new nodes that may still lead to a better chain. */
static bool choose_nodes(struct search *search)
{
	struct node *nodes = search->nodes.items;

	search->first = search->end;
	for (size_t i = search->first; i < search->nodes.count; i++)
		if (nodes[i].cost + STEP < search->root.cost)
			nodes[search->end++] = nodes[i];
	search->nodes.count = search->end;
	qsort(nodes + search->first, search->end - search->first,
	      sizeof(*nodes), array_by_address);
	return search->first < search->end;
}

static bool run_pass(struct search *search, struct error *err)
{
	struct word_filter filter = { 0 };

	for (size_t i = search->first; i < search->end; i++) {
		const struct node *node = &search->nodes.items[i];

		word_filter_add(&filter, node->start, node->start + node->size);
	}
	return references_scan(&search->scan, &filter, err);
}

static void list_steps(struct search *search, struct references *out)
{
	struct address_map *map = search->scan.scan.map;
	const struct node *node = &search->root;
	struct place place = reference_place(map, &node->pointer);
	struct step step = step_new(map, node->pointer, &place);

	for (;;) {
		step.reference.doubt = step.doubt;
		no_memory_unless(array_add(&out->list, step.reference));
		if (!node->next)
			return;
		node = advance(search, &step, node->next);
		if (!node->untyped) {
			place = address_map_place(map, node->pointer.address);
			step = step_new(map, node->pointer, &place);
		}
	}
}

bool chain_find(struct address_map *map, const struct referent *referent,
		struct references *out, struct error *err)
{
	CLEANUP(search_fini)
	struct search search = { .scan = { .scan.map = map,
					   .on_found = on_found },
				 .root.cost = UINT64_MAX,
				 .abandoned = UINT64_MAX };
	size_t extra_passes = EXTRA_PASSES;

	if (!array_add(&search.nodes, (struct node){ referent->start,
						     .size = referent->size }))
		return error_no_memory(err);
	for (size_t pass = 0; choose_nodes(&search); pass++) {
		if (pass == PASSES_MAX ||
		    (search.root.cost != UINT64_MAX && !extra_passes--)) {
			abandon(&search, pass * STEP);
			break;
		}
		if (!run_pass(&search, err))
			return false;
	}

	/*
	 * A chain with no doubtful step is good enough, even if not the best.
	 */
	out->limited = search.abandoned < search.root.cost &&
		       search.root.cost >= UNPROVEN;
	if (search.root.cost != UINT64_MAX)
		list_steps(&search, out);
	return hierarchy_check(&map->hierarchy, err);
}
