/* Coroutines that pile up, and those that have exited and are not joined. */
#include "diagnose/checks.h"

enum {
	PILE_MIN = 1000,
	SHORT_WAIT_US = 10000000,
};

/* The parked coroutines that have one stack. */
struct crowd {
	size_t count;
	size_t waking_soon; /* those that will soon wake by themselves */
	struct map objects; /* the descriptors or queues that they wait for */
	size_t unknown;	    /* those whose descriptor or queue was not found */
	bool judged;
	struct finding *finding;
};

static bool is_parked(const struct coro *coro)
{
	return coro->state > CORO_RUNNABLE && coro->state != CORO_ZOMBIE;
}

static bool wakes_soon(const struct snapshot *snapshot, const struct coro *coro)
{
	int64_t left;

	return coro->state != CORO_IO_WAIT &&
	       snapshot_time_left(snapshot, coro, &left) &&
	       left < SHORT_WAIT_US;
}

static bool calls_other_server(const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (srs_calls_other_server(stack->sites[i]->symbol.name))
			return true;
	return stack_is_in(stack, coro_functions[FUNCTION_CONNECT]);
}

/*
 * A server with many clients has many coroutines on one stack too. They sleep
 * briefly, or each waits for its own socket, or for its own condition while
 * another coroutine reads the socket.
 */
static bool is_ordinary(struct checks *checks, const struct crowd *crowd,
			const struct coro *one, size_t pollers)
{
	bool each_has_its_own =
		2 * (crowd->objects.count + crowd->unknown) > crowd->count;

	if (calls_other_server(one->stack))
		return false;
	if (crowd->count - crowd->waking_soon < PILE_MIN)
		return true;
	if (one->state == CORO_IO_WAIT)
		return each_has_its_own;
	return one->state == CORO_COND_WAIT && each_has_its_own &&
	       (2 * pollers > crowd->count ||
		identities_get_label(checks->identities, one).name);
}

static bool note_wait(const struct snapshot *snapshot, struct crowd *crowd,
		      const struct coro *coro)
{
	crowd->waking_soon += wakes_soon(snapshot, coro);
	crowd->unknown += !coro->fds_known && !coro->wait_object;
	snapshot_each_polled (polled, snapshot, coro)
		if (!map_put(&crowd->objects, polled->fd, crowd))
			return false;
	return !coro->wait_object ||
	       map_put(&crowd->objects, coro->wait_object, crowd);
}

static void judge(struct checks *checks, struct crowd *crowd,
		  const struct coro *first, size_t pollers)
{
	crowd->judged = true;
	if (!is_ordinary(checks, crowd, first, pollers)) {
		crowd->finding =
			findings_add(&checks->findings, FINDING_PILE_UP);
		text_printf(&crowd->finding->message,
			    "%zu coroutines are parked on one stack",
			    crowd->count);
		text_add(&crowd->finding->next, "show_coroutines --group");
		checks_blame(checks, crowd->finding, first);
	}
	map_fini(&crowd->objects, NULL);
}

void check_pile_ups(struct checks *checks)
{
	const struct snapshot *snapshot = checks->snapshot;
	AUTO_FREE struct crowd *crowds =
		calloc(snapshot->cache->stacks.count + 1, sizeof(*crowds));
	size_t pollers = 0;

	if (!no_memory_unless(crowds))
		return;
	array_each (coro, &snapshot->coros) {
		crowds[coro->stack->number].count += is_parked(coro);
		pollers += coro->state == CORO_IO_WAIT;
	}
	array_each (coro, &snapshot->coros) {
		struct crowd *crowd = &crowds[coro->stack->number];

		if (crowd->count >= PILE_MIN && is_parked(coro))
			no_memory_unless(note_wait(snapshot, crowd, coro));
	}
	array_each (coro, &snapshot->coros) {
		struct crowd *crowd = &crowds[coro->stack->number];

		if (crowd->count < PILE_MIN || !is_parked(coro))
			continue;
		if (!crowd->judged)
			judge(checks, crowd, coro, pollers);
		else if (crowd->finding)
			address_list_add(&crowd->finding->culprits,
					 coro->address);
	}
}

/* A joiner that has been woken stays in its zombie's queue until it runs. */
static bool find_joiners(const struct snapshot *snapshot,
			 struct map *by_join_cond)
{
	array_each (coro, &snapshot->coros)
		if (coro->state <= CORO_RUNNABLE && coro->wait_next &&
		    !map_put(by_join_cond, coro->wait_next, coro))
			return false;
	return true;
}

static bool add_if_failed(struct checks *checks, struct finding **finding,
			  const struct coro *zombie)
{
	AUTO_TEXT struct text error = { 0 };

	if (!srs_describe_error(checks->identities, zombie, &error))
		return false;
	if (!*finding) {
		*finding = findings_add(&checks->findings, FINDING_FAILED);
		text_printf(
			&(*finding)->message,
			"a coroutine has ended with an error that nobody has collected: %s",
			text_string(&error));
	}

	struct text *line = checks_blame(checks, *finding, zombie);

	if (line)
		text_printf(line, "; its error: %s", text_string(&error));
	return true;
}

void check_zombies(struct checks *checks)
{
	struct map joiners = { 0 };
	struct finding *failed = NULL;
	struct finding *finding = NULL;

	no_memory_unless(find_joiners(checks->snapshot, &joiners));
	array_each (coro, &checks->snapshot->coros) {
		if (coro->state != CORO_ZOMBIE ||
		    map_get(&checks->explained, coro->address))
			continue;

		enum zombie_fate fate =
			srs_zombie_fate(checks->identities, coro);

		if (fate == ZOMBIE_KEPT)
			continue;
		if (fate == ZOMBIE_JOINED_SOON || coro->changed ||
		    map_get(&joiners, coro->join_cond)) {
			checks->zombies_being_joined++;
			continue;
		}
		if (add_if_failed(checks, &failed, coro))
			continue;
		if (!finding) {
			finding = findings_add(&checks->findings,
					       FINDING_ZOMBIES);
			text_add(
				&finding->next,
				"show_coroutines --state zombie --group-by handler");
		}
		checks_blame(checks, finding, coro);
	}
	map_fini(&joiners, NULL);
	if (finding)
		text_printf(&finding->message,
			    "%zu joinable coroutine%s exited and not been "
			    "joined, which keeps %s",
			    finding->culprits.count,
			    finding->culprits.count == 1 ? " has" : "s have",
			    finding->culprits.count == 1 ? "its stack"
							 : "their stacks");
}
