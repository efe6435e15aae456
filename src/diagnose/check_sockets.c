/* Sockets that are blocked, or left open after their peer has gone. */
#include "diagnose/checks.h"
#include "diagnose/fd_holders.h"

#include <poll.h>

enum {
	CLOSE_WAITS_MIN = 20,
	CLOSING_US = 500000, /* a server should close it within this time */
};

static bool is_half_closed(const struct descriptor *descriptor)
{
	return descriptor->socket &&
	       string_is(descriptor->socket->state, "CLOSE_WAIT");
}

static void check_writers(struct checks *checks)
{
	const struct snapshot *snapshot = checks->snapshot;
	struct finding *finding = NULL;
	size_t unbounded = 0;

	array_each (coro, &snapshot->coros)
		snapshot_each_polled (polled, snapshot, coro) {
			struct descriptor descriptor = { 0 };

			if (!(polled->events & POLLOUT) ||
			    stack_is_in(coro->stack,
					coro_functions[FUNCTION_CONNECT]) ||
			    !coro_still_polls(&snapshot->runtime, coro,
					      polled->fd))
				continue;
			descriptors_get(checks->descriptors, polled->fd,
					&descriptor);
			if (descriptor.closed ||
			    (descriptor.socket &&
			     !descriptor.socket->send_queue))
				continue;
			finding = finding
					  ?: findings_add(&checks->findings,
							  FINDING_SLOW_PEER);
			unbounded += !coro->has_timeout;

			struct text *line = checks_blame(checks, finding, coro);

			if (line && descriptor.socket)
				text_printf(line,
					    "; %" PRIu32
					    " bytes are in its send queue",
					    descriptor.socket->send_queue);
			if (line)
				srs_describe_queue(checks->identities, coro,
						   line);
			break;
		}
	if (!finding)
		return;
	text_printf(&finding->message,
		    "%zu write%s blocked on a peer that is not reading; ",
		    finding->culprits.count,
		    finding->culprits.count == 1 ? " is" : "s are");
	if (unbounded)
		text_printf(&finding->message,
			    "%zu with no timeout, and so perhaps for ever",
			    unbounded);
	else
		text_add(&finding->message, "each has a timeout");
}

/* Find those of FDS that no coroutine waits to read; a reader would wake. */
static bool find_unread(const struct snapshot *snapshot, const struct map *fds,
			struct map *out)
{
	struct map read = { 0 };
	bool ok = true;

	array_each (coro, &snapshot->coros)
		snapshot_each_polled (polled, snapshot, coro)
			if ((polled->events & POLLIN) &&
			    map_get(fds, polled->fd))
				ok &= map_put(&read, polled->fd, coro);
	for (size_t i = 0; i < fds->capacity; i++)
		if (fds->entries[i].value &&
		    !map_get(&read, fds->entries[i].key))
			ok &= map_put(out, fds->entries[i].key, out);
	map_fini(&read, NULL);
	return ok;
}

/* Sockets are read after the stop, so some may have come and gone since. */
static size_t count_lasting(const struct target *target, const struct map *fds)
{
	CLEANUP(descriptors_fini)
	struct descriptors later = { .target = target };
	struct descriptor descriptor;
	size_t count = 0;

	if (!target->running_now)
		return fds->count;
	usleep(CLOSING_US);
	for (size_t i = 0; i < fds->capacity; i++)
		count += fds->entries[i].value &&
			 descriptors_get(&later, (int)fds->entries[i].key,
					 &descriptor) &&
			 is_half_closed(&descriptor);
	return count;
}

/* No coroutine has these sockets, so whoever made them has forgotten them. */
static void point_to_origin(struct checks *checks, struct finding *finding,
			    const struct socket_info *example)
{
	struct snapshot *snapshot = checks->snapshot;

	text_printf(&finding->evidence,
		    "no coroutine has them; one is from %s to %s",
		    example->local, example->peer);
	array_each (coro, &snapshot->coros)
		snapshot_each_polled (polled, snapshot, coro) {
			const struct socket_info *socket =
				checks_socket(checks, polled->fd);

			if (finding->next.length || !socket ||
			    !string_is(socket->state, "LISTEN") ||
			    endpoint_port(socket->local) !=
				    endpoint_port(example->local))
				continue;
			text_add(&finding->evidence,
				 "\nthey were accepted by ");
			checks->describe(checks->context, coro,
					 &finding->evidence);
			text_printf(&finding->next, "st_bt %zu",
				    snapshot_id(snapshot, coro));
		}
	if (!finding->next.length)
		text_add(&finding->next, "show_coroutines --group-by where");
}

static void check_unread(struct checks *checks, const struct map *fds)
{
	size_t least = CLOSE_WAITS_MIN + checks->zombies_being_joined;

	/* Each coroutine that is about to run may close one. */
	array_each (coro, &checks->snapshot->coros)
		least +=
			coro->kind != CORO_IDLE && coro->state <= CORO_RUNNABLE;
	if (fds->count < least ||
	    count_lasting(checks->snapshot->runtime.target, fds) < least)
		return;

	struct finding *finding =
		findings_add(&checks->findings, FINDING_PILE_UP);

	text_printf(&finding->message,
		    "%zu sockets are in CLOSE_WAIT: their peers have gone, and "
		    "the program has not closed them",
		    fds->count);
	array_each (coro, &checks->snapshot->coros)
		if (fd_holder_find(checks, coro, fds) >= 0)
			checks_blame(checks, finding, coro);
	if (!finding->culprits.count)
		point_to_origin(
			checks, finding,
			checks_socket(checks, (int)map_next(fds, NULL)->key));
}

static void check_half_closed(struct checks *checks, const struct map *fds)
{
	struct map unread = { 0 };

	if (fds->count < CLOSE_WAITS_MIN)
		return;
	no_memory_unless(find_unread(checks->snapshot, fds, &unread));
	check_unread(checks, &unread);
	map_fini(&unread, NULL);
}

void check_sockets(struct checks *checks)
{
	struct map half_closed = { 0 }; /* a set of descriptors */

	array_each (open, &checks->open_files.list)
		if (is_half_closed(
			    &(struct descriptor){ .socket = open->socket }))
			no_memory_unless(map_put(&half_closed, open->fd, open));
	check_writers(checks);
	check_half_closed(checks, &half_closed);
	map_fini(&half_closed, NULL);
}
