/* Listening sockets on which nobody accepts. */
#include "diagnose/fd_holders.h"
#include "inferior/live/process_facts.h"

enum { LOOKS = 10, PAUSE_US = 20000 };

struct listener {
	int fd;
	const struct socket_info *socket;
	const struct coro *zombie,
		*holder; /* who has its handle; each may be NULL */
	bool is_served;
};

static void drop_polled(const struct snapshot *snapshot, struct map *listeners)
{
	array_each (coro, &snapshot->coros)
		snapshot_each_polled (polled, snapshot, coro) {
			struct listener *listener =
				map_get(listeners, polled->fd);

			if (listener)
				listener->is_served = true;
		}
}

/* An acceptor may be between two calls, or pause to limit its rate. */
static void find_holders(struct checks *checks, const struct map *suspects)
{
	array_each (coro, &checks->snapshot->coros) {
		struct listener *listener = map_get(
			suspects, fd_holder_find(checks, coro, suspects));

		if (!listener)
			continue;
		if (coro->state == CORO_ZOMBIE)
			listener->zombie = coro;
		else
			listener->holder = coro;
	}
}

/* Whether it may be some thread's or coroutine's turn to accept, unseen. */
static bool may_be_between_calls(const struct checks *checks)
{
	const struct snapshot *snapshot = checks->snapshot;

	array_each (coro, &snapshot->coros)
		if (coro->kind != CORO_IDLE && coro->state <= CORO_RUNNABLE)
			return true;
	return false;
}

/*
 * Another thread may be in poll or select for it, which we cannot see into.
 * After a stop, poll goes on as restart_syscall.
 */
static bool other_thread_polls(const struct snapshot *snapshot)
{
	const struct target *target = snapshot->runtime.target;

	array_each (thread, &target->threads) {
		bool is_scheduler = false;

		array_each (scheduler, &snapshot->runtime.schedulers)
			is_scheduler |= scheduler->thread == thread;
		if (!is_scheduler &&
		    string_is_any(thread_facts_of(target, thread).syscall,
				  "poll", "ppoll", "select", "pselect6",
				  "restart_syscall"))
			return true;
	}
	return false;
}

/*
 * In a running process: whether it stays unwatched, and its queue never
 * shrinks.
 */
static bool stays_dead(struct checks *checks, const struct listener *listener)
{
	const struct target *target = checks->snapshot->runtime.target;
	CLEANUP(descriptors_fini)
	struct descriptors later = { .target = target };
	struct descriptor descriptor;

	for (int i = 0; i < LOOKS; i++) {
		usleep(PAUSE_US);
		if (checks_epoll_has(checks, listener->fd))
			return false;
	}
	return descriptors_get(&later, listener->fd, &descriptor) &&
	       descriptor_is_listener(&descriptor) &&
	       descriptor.socket->receive_queue >=
		       listener->socket->receive_queue;
}

static bool is_dead(struct checks *checks, const struct listener *listener)
{
	const struct target *target = checks->snapshot->runtime.target;
	const struct coro *holder = listener->holder;
	struct descriptor descriptor;

	if (!listener->zombie && (!listener->socket->receive_queue ||
				  other_thread_polls(checks->snapshot)))
		return false;
	if (holder && (holder->has_timeout || holder->state <= CORO_RUNNABLE) &&
	    !listener->zombie)
		return false;
	if (!descriptors_get(checks->descriptors, listener->fd, &descriptor) ||
	    process_shares_socket(target, listener->fd, descriptor.path))
		return false;
	return target->running_now
		       ? stays_dead(checks, listener)
		       : listener->zombie || !may_be_between_calls(checks);
}

static void report(struct checks *checks, const struct listener *listener)
{
	struct finding *finding =
		findings_add(&checks->findings, FINDING_DEAD_LISTENER);
	uint32_t backlog = listener->socket->receive_queue;
	AUTO_TEXT struct text error = { 0 };

	text_printf(&finding->message,
		    "nobody accepts on %s (fd %d), where %" PRIu32
		    " client%s waiting",
		    listener->socket->local, listener->fd, backlog,
		    backlog == 1 ? " is" : "s are");
	if (listener->zombie) {
		if (!listener->holder)
			finding->severity = SEVERITY_ERROR;
		text_add(&finding->message, ": its coroutine has ended");
		if (srs_describe_error(checks->identities, listener->zombie,
				       &error))
			text_printf(&finding->message, " with the error \"%s\"",
				    text_string(&error));
		checks_blame(checks, finding, listener->zombie);
		no_memory_unless(map_put(&checks->explained,
					 listener->zombie->address, finding));
	} else if (listener->holder) {
		text_add(&finding->message,
			 ": its coroutine waits for something else");
		checks_blame(checks, finding, listener->holder);
	} else {
		text_add(
			&finding->evidence,
			"no coroutine polls it or has its handle, so its loop has probably returned");
		text_add(&finding->next, "show_coroutines --group-by where");
	}
}

void check_listeners(struct checks *checks)
{
	struct map listeners = { 0 };
	struct map suspects = { 0 };

	array_each (open, &checks->open_files.list) {
		struct listener *listener;

		if (open->socket && string_is(open->socket->state, "LISTEN") &&
		    (listener = map_put_new(&listeners, open->fd,
					    sizeof(*listener))))
			*listener = (struct listener){ .fd = open->fd,
						       .socket = open->socket };
	}
	drop_polled(checks->snapshot, &listeners);
	map_each (entry, &listeners) {
		struct listener *listener = entry->value;

		if (!listener->is_served &&
		    !checks_epoll_has(checks, listener->fd))
			no_memory_unless(
				map_put(&suspects, listener->fd, listener));
	}
	if (suspects.count)
		find_holders(checks, &suspects);
	map_each (entry, &suspects)
		if (is_dead(checks, entry->value))
			report(checks, entry->value);
	map_fini(&suspects, NULL);
	map_fini(&listeners, free);
}
