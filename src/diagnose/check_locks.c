/*
 * Who waits for whom. A coroutine waits for at most one other, a mutex's owner
 * or the one that it joins, so each chain ends at a root or runs into a cycle.
 */
#include "diagnose/checks.h"

enum { LONG_WAIT_US = 1000000 };

struct node {
	size_t walk;		 /* the chain that first came here, from 1 */
	struct finding *finding; /* the cause of its wait, or NULL */
	bool is_culprit;
};

struct graph {
	struct checks *checks;
	struct node *nodes;
	struct map by_mutex, by_holder; /* findings */
};

static struct node *node_of(const struct graph *graph, const struct coro *coro)
{
	return &graph->nodes[snapshot_id(graph->checks->snapshot, coro) - 1];
}

static struct finding *add_deadlock(struct graph *graph,
				    const struct coro *first)
{
	struct checks *checks = graph->checks;
	struct finding *finding =
		findings_add(&checks->findings, FINDING_DEADLOCK);
	const struct coro *coro = first;

	do {
		*node_of(graph, coro) =
			(struct node){ node_of(graph, coro)->walk, finding,
				       true };
		checks_blame(checks, finding, coro);
		coro = snapshot_coro(checks->snapshot, coro->wait_owner);
	} while (coro != first);
	text_printf(&finding->message,
		    "%zu coroutines wait for each other in a cycle, and none "
		    "can ever go on",
		    finding->culprits.count);
	return finding;
}

/* The finding for KEY in KNOWN. The first call adds it. */
static struct finding *find_or_add(struct graph *graph, struct map *known,
				   uint64_t key, enum finding_kind kind)
{
	struct finding *finding = map_get(known, key);

	if (!finding) {
		finding = findings_add(&graph->checks->findings, kind);
		no_memory_unless(map_put(known, key, finding));
	}
	return finding;
}

/* OWNER is NULL if it has gone; or a zombie; or a new one on the same stack. */
static struct finding *add_abandoned(struct graph *graph,
				     const struct coro *waiter,
				     const struct coro *owner)
{
	struct checks *checks = graph->checks;
	struct finding *finding =
		find_or_add(graph, &graph->by_mutex, waiter->wait_object,
			    FINDING_ABANDONED_LOCK);

	if (finding->culprits.count)
		return finding;
	text_printf(&finding->message,
		    "mutex %#" PRIx64 " is held by coroutine %#" PRIx64
		    ", which has exited without unlocking it",
		    waiter->wait_object, waiter->wait_owner);
	text_printf(&finding->next, "st_bt %zu",
		    snapshot_id(checks->snapshot, waiter));
	if (owner && owner->state == CORO_ZOMBIE) {
		checks_blame(checks, finding, owner);
		return finding;
	}
	address_list_add(&finding->culprits, waiter->wait_owner);
	text_add(&finding->evidence, "waiting: ");
	checks->describe(checks->context, waiter, &finding->evidence);
	return finding;
}

static bool waits_long(const struct snapshot *snapshot, const struct coro *coro)
{
	int64_t left;

	return coro->state >= CORO_IO_WAIT &&
	       coro->state != CORO_STATE_UNKNOWN &&
	       (!coro->has_timeout ||
		(snapshot_time_left(snapshot, coro, &left) &&
		 left > LONG_WAIT_US));
}

static struct finding *add_held(struct graph *graph, const struct coro *waiter,
				const struct coro *root)
{
	struct finding *finding = find_or_add(graph, &graph->by_holder,
					      root->address, FINDING_HELD_LOCK);

	if (finding->culprits.count)
		return finding;
	text_printf(&finding->message,
		    "mutex %#" PRIx64 " is held through a wait %s",
		    waiter->wait_object,
		    root->has_timeout ? "of over a second" : "with no timeout");
	checks_blame(graph->checks, finding, root);
	return finding;
}

/* What is wrong where WAITER's chain ends, at OWNER; or NULL. */
static struct finding *judge_end(struct graph *graph, const struct coro *waiter,
				 const struct coro *owner)
{
	const struct snapshot *snapshot = graph->checks->snapshot;

	if (waiter->state != CORO_LOCK_WAIT)
		return NULL;

	/* In a damaged target, a missing owner may still be alive. */
	if (owner ? owner->state == CORO_ZOMBIE || owner->unstarted
		  : !snapshot->damage.count &&
			    !snapshot->runtime.target->truncated &&
			    !snapshot_scheduler(snapshot, waiter)
				     ->current_is_unmapped)
		return add_abandoned(graph, waiter, owner);
	return owner && waits_long(snapshot, owner)
		       ? add_held(graph, waiter, owner)
		       : NULL;
}

/* Follow FIRST's chain until it meets a known one, and return its finding. */
static struct finding *walk(struct graph *graph, const struct coro *first)
{
	size_t id = snapshot_id(graph->checks->snapshot, first);

	for (const struct coro *coro = first;;) {
		const struct coro *next = snapshot_coro(graph->checks->snapshot,
							coro->wait_owner);

		node_of(graph, coro)->walk = id;
		if (coro->changed)
			return NULL;
		if (!next || !next->wait_owner)
			return judge_end(graph, coro, next);
		if (node_of(graph, next)->walk == id)
			return add_deadlock(graph, next);
		if (node_of(graph, next)->walk)
			return node_of(graph, next)->finding;
		coro = next;
	}
}

void check_locks(struct checks *checks)
{
	const struct snapshot *snapshot = checks->snapshot;
	AUTO_FREE struct node *nodes =
		calloc(snapshot->coros.count + 1, sizeof(*nodes));
	struct graph graph = { .checks = checks, .nodes = nodes };

	no_memory_unless(nodes);
	array_each (first, &snapshot->coros) {
		if (!nodes || !first->wait_owner ||
		    node_of(&graph, first)->walk)
			continue;

		struct finding *finding = walk(&graph, first);
		size_t id = snapshot_id(snapshot, first);

		for (const struct coro *coro = first;
		     finding && coro && node_of(&graph, coro)->walk == id &&
		     !node_of(&graph, coro)->is_culprit;
		     coro = snapshot_coro(checks->snapshot, coro->wait_owner)) {
			node_of(&graph, coro)->finding = finding;
			address_list_add(&finding->affected, coro->address);
		}
	}
	map_fini(&graph.by_mutex, NULL);
	map_fini(&graph.by_holder, NULL);
}
