/* Each pass over memory finds the pointers into the blocks of the last one. */
#include "heap/pointer_chain.h"

#include "base/util.h"
#include "heap/chain_step.h"

#include <sys/param.h>

enum {
	PASSES_MAX = 256,
	SECOND_LOOK =
		24, /* more passes, for a chain without the doubts of one */
	NODES_MAX = 1 << 19,

	/* Until a block's type is known, several of its pointers are kept. */
	WAYS_MAX = 256,
	RETURNS_MAX = 2, /* passes that may add to them */
};

/* A chain's cost is the sum of these. No number of one outweighs the next. */
static const uint64_t STACK_ROOT = 1;
static const uint64_t STEP = 2;
static const uint64_t UNPROVEN = UINT64_C(1) << 10;
static const uint64_t LIKELY_STALE = UINT64_C(1) << 20;

/*
 * One way from a block toward the referent, which is node 0. The ways that one
 * pass finds for a block end up next to each other.
 */
struct node {
	uint64_t start, size;
	struct reference onward; /* its pointer to the block of node NEXT */
	uint32_t next;		 /* the last of those ways */
	bool untyped; /* as its step; COST is then the least that it can be */
	uint64_t cost;
};

struct visits {
	uint64_t least_cost;
	size_t pass; /* the last that has added a node, by its FIRST */
	unsigned count, passes;
};

struct search {
	struct references_scan scan;
	ARRAY(struct node) nodes;
	size_t first, end; /* those that are sought now, by address */
	struct map seen;   /* the start of a block -> struct visits */
	struct node root;  /* of the best chain so far */
	uint64_t lost;	   /* the least cost of a chain that was not followed */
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
 * Move STEP on into the block of node NEXT, by the best of its ways, and return
 * that one.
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
		const struct node *way = &nodes[i];
		struct step after = { way->onward, .untyped = way->untyped };
		uint64_t cost = way->cost;

		if (cost > least)
			continue;
		if (way->untyped) {
			after.place =
				address_map_place(map, way->onward.address);
			step_follow(map, &before, &after);
			cost += cost_of(after.doubt) - STEP;
		}
		if (cost <= least) {
			least = cost;
			best = way;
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

/* Of the chain that starts with STEP, and goes on at node NEXT. */
static uint64_t cost_from(struct search *search, struct step step, size_t next)
{
	uint64_t cost = cost_of(step.doubt);

	if (step.untyped)
		return STEP + least_cost(search, next);
	while (next) {
		const struct node *way = advance(search, &step, next);

		if (!way->untyped)
			return cost + way->cost;
		cost += cost_of(step.doubt);
		next = way->next;
	}
	return cost;
}

static void lose(struct search *search, uint64_t cost)
{
	search->lost = MIN(search->lost, cost);
}

static bool is_new_way(const struct search *search, const struct node *node,
		       const struct visits *visits)
{
	const struct node *next = &search->nodes.items[node->next];

	if (!visits->count || node->cost < visits->least_cost)
		return true;
	if (!node->untyped || visits->count >= WAYS_MAX)
		return false;

	/* A way that leads straight back is none. */
	return visits->pass == search->first ||
	       (visits->passes < RETURNS_MAX &&
		search->nodes.items[next->next].start != node->start);
}

static bool add_node(struct search *search, struct node node)
{
	struct visits *visits = map_get(&search->seen, node.start);

	if (!visits) {
		visits = calloc(1, sizeof(*visits));
		if (!visits || !map_put(&search->seen, node.start, visits)) {
			free(visits);
			return false;
		}
	}
	if (!is_new_way(search, &node, visits))
		return true;
	visits->passes += !visits->count || visits->pass != search->first;
	visits->pass = search->first;
	if (!visits->count++ || node.cost < visits->least_cost)
		visits->least_cost = node.cost;
	return array_add(&search->nodes, node);
}

/* STEP leads into node NEXT. False means no memory. */
static bool extend(struct search *search, const struct step *step, size_t next)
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
		return true;
	}
	if (!node.size) {
		struct object object = object_around(
			search->scan.scan.map, place, node.onward.address);

		node.start = object.address;
		node.size = object.size;
	}
	if (!node.size || search->nodes.count == NODES_MAX) {
		lose(search, node.cost);
		return true;
	}
	return node.start == search->nodes.items->start ||
	       add_node(search, node);
}

static bool on_found(struct references_scan *scan, struct reference reference)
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
		return true;

	struct step step = step_new(map, reference, &place);

	return extend(search, &step, last - search->nodes.items);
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

static bool list_steps(struct search *search, struct references *out)
{
	struct address_map *map = search->scan.scan.map;
	const struct node *node = &search->root;
	struct place place = reference_place(map, &node->onward);
	struct step step = step_new(map, node->onward, &place);

	for (;;) {
		step.reference.doubt = step.doubt;
		if (!array_add(&out->list, step.reference))
			return false;
		if (!node->next)
			return true;
		node = advance(search, &step, node->next);
		if (!node->untyped) {
			place = address_map_place(map, node->onward.address);
			step = step_new(map, node->onward, &place);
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
				 .lost = UINT64_MAX };
	size_t spare_passes = SECOND_LOOK;

	if (!array_add(&search.nodes, (struct node){ referent->start,
						     .size = referent->size }))
		return error_no_memory(err);
	for (size_t pass = 0; choose_nodes(&search); pass++) {
		if (pass == PASSES_MAX ||
		    (search.root.cost != UINT64_MAX && !spare_passes--)) {
			lose(&search, pass * STEP);
			break;
		}
		if (!run_pass(&search, err))
			return false;
	}

	/* A chain without doubt is an answer, whatever else there may be. */
	out->limited =
		search.lost < search.root.cost && search.root.cost >= UNPROVEN;
	if (search.root.cost != UINT64_MAX && !list_steps(&search, out))
		return error_no_memory(err);
	return hierarchy_check(&map->hierarchy, err);
}
