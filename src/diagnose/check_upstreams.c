/* Coroutines that have waited long for a server that the program called. */
#include "base/intern_pool.h"
#include "coro/functions.h"
#include "coro/wait_age.h"
#include "diagnose/checks.h"
#include "diagnose/user_frame.h"

#include <poll.h>

enum { SLOW_US = 2000000 };

/* The waits for one peer, or for one function where the peer is unknown. */
struct upstream {
	struct finding *finding;
	uint64_t longest_us;
	const char *peer, *function;
	bool is_connecting;
};

struct call {
	const char *peer; /* NULL if it is unknown */
	bool is_connecting;
};

static bool is_srs_call(const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (srs_calls_other_server(stack->sites[i]->symbol.name))
			return true;
	return false;
}

/* An outgoing connection may also just be idle, as a subscriber's is. */
static bool find_call(struct checks *checks, const struct coro *coro,
		      struct call *out)
{
	const struct polled *polled =
		&checks->snapshot->polled.items[coro->first_fd];
	struct descriptor descriptor = { 0 };
	struct socket_age age;

	descriptors_get(checks->descriptors, polled->fd, &descriptor);
	*out = (struct call){ descriptor.socket && *descriptor.socket->peer
				      ? descriptor.socket->peer
				      : NULL,
			      stack_is_in(coro->stack,
					  coro_functions[FUNCTION_CONNECT]) };
	if (out->is_connecting || is_srs_call(coro->stack))
		return true;
	return out->peer && (polled->events & POLLIN) &&
	       !descriptors_was_accepted(checks->descriptors,
					 descriptor.socket) &&
	       descriptors_age(checks->descriptors, polled->fd, &age) &&
	       age.is_unanswered && age.sent_ms >= SLOW_US / 1000;
}

static void add_waiter(struct checks *checks, struct map *keys,
		       struct map *upstreams, const struct coro *coro)
{
	struct call call;

	if (!find_call(checks, coro, &call))
		return;

	struct wait_age age =
		wait_age_of(checks->snapshot, checks->descriptors, coro);

	if (age.us < SLOW_US)
		return;

	const struct source_place *place = user_frame_find(coro->stack).place;
	const char *function = place ? place->function : NULL;
	const char *key = pool_string(keys, call.peer ?: function ?: "");
	struct upstream *upstream =
		map_get(upstreams, (uintptr_t)key)
			?: map_put_new(upstreams, (uintptr_t)key,
				       sizeof(*upstream));

	if (!upstream)
		return;
	upstream->finding = upstream->finding
				    ?: findings_add(&checks->findings,
						    FINDING_SLOW_UPSTREAM);
	if (age.us > upstream->longest_us)
		*upstream =
			(struct upstream){ upstream->finding, age.us, call.peer,
					   function, call.is_connecting };
	checks_blame(checks, upstream->finding, coro);
}

void check_upstreams(struct checks *checks)
{
	struct map upstreams = { 0 };
	struct map keys = { 0 };

	array_each (coro, &checks->snapshot->coros)
		if (coro->fd_count == 1 &&
		    (checks_socket(checks, checks->snapshot->polled
						   .items[coro->first_fd]
						   .fd) ||
		     !checks->open_files.list.count))
			add_waiter(checks, &keys, &upstreams, coro);
	map_each (entry, &upstreams) {
		const struct upstream *upstream = entry->value;
		size_t count = upstream->finding->culprits.count;
		struct text *message = &upstream->finding->message;

		text_printf(message, "%zu coroutine%s waited %s", count,
			    count == 1 ? " has" : "s have",
			    count == 1 ? "" : "up to ");
		text_add_elapsed(message, upstream->longest_us);
		text_printf(message, " %s %s",
			    upstream->is_connecting ? "to connect to"
						    : "for an answer from",
			    upstream->peer ?: "another server");
		text_add_between(message, ", in ", upstream->function, "");
	}
	map_fini(&upstreams, free);
	pool_fini(&keys);
}
