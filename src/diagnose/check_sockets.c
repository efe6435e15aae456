/* Sockets that are blocked, or left open after their peer has gone. */
#include "diagnose/checks.h"

#include <poll.h>

enum {
	CLOSE_WAITS_MIN = 20,
	CLOSING_US = 500000, /* a server should close it within this time */
	HOLDER_SEARCH_MAX = 2048, /* bytes of a stack */
};

/* What the process has open. */
struct survey {
	epoll_fds epolls;
	struct map half_closed; /* a set of descriptors */
};

static void survey_fini(struct survey *survey)
{
	array_fini(&survey->epolls);
	map_fini(&survey->half_closed, NULL);
}

static bool is_half_closed(const struct descriptor *descriptor)
{
	return descriptor->socket &&
	       string_is(descriptor->socket->state, "CLOSE_WAIT");
}

static bool note(void *context, int fd, const struct descriptor *descriptor)
{
	struct survey *survey = context;

	if (is_half_closed(descriptor))
		return map_put(&survey->half_closed, fd, survey);
	return !string_is(descriptor->path, "anon_inode:[eventpoll]") ||
	       array_add(&survey->epolls, fd);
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

/* Whether POINTER leads to the library's handle for one of FDS. */
static bool is_handle_among(const struct runtime *runtime, uint64_t pointer,
			    const struct map *fds)
{
	uint64_t fd;

	return runtime_read_fd_handle(runtime, pointer, &fd) &&
	       map_get(fds, fd);
}

/*
 * Whether CORO polls one of FDS, or has one as argument or in its outer frames.
 */
static bool holds(const struct snapshot *snapshot, const struct coro *coro,
		  const struct map *fds)
{
	struct target *target = snapshot->runtime.target;
	uint64_t base = coro_frames_base(coro);
	uint64_t word;

	snapshot_each_polled (polled, snapshot, coro)
		if (map_get(fds, polled->fd))
			return true;
	if (coro->kind != CORO_USER || coro->state == CORO_IO_WAIT)
		return false;
	if (is_handle_among(&snapshot->runtime, coro->arg, fds))
		return true;
	for (uint64_t at = base;
	     at > coro->sp && base - at < HOLDER_SEARCH_MAX;) {
		at -= target->arch->word_size;
		if (target_read_word(target, at, &word) &&
		    base - word > coro->stack_size &&
		    is_handle_among(&snapshot->runtime, word, fds))
			return true;
	}
	return false;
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
	text_add(&finding->next, "show_coroutines --group");
	array_each (coro, &checks->snapshot->coros)
		if (holds(checks->snapshot, coro, fds))
			checks_blame(checks, finding, coro);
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
	CLEANUP(survey_fini) struct survey survey = { 0 };

	no_memory_unless(descriptors_each(checks->descriptors, note, &survey));
	check_closed_fds(checks, &survey.epolls);
	check_writers(checks);
	check_half_closed(checks, &survey.half_closed);
}
