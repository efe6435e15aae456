/*
 * Descriptors that are closed, blocked, or left open after their peer has gone.
 */
#include "diagnose/exam.h"

#include <inttypes.h>
#include <poll.h>

enum {
	CLOSE_WAITS_MIN = 20,
	HOLDER_SEARCH_MAX = 2048, /* bytes of a stack */
};

/* What the process has open. */
struct survey {
	const struct descriptors *descriptors;
	struct map open, in_epoll, half_closed; /* sets of descriptors */
};

static void survey_fini(struct survey *survey)
{
	map_fini(&survey->open, NULL);
	map_fini(&survey->in_epoll, NULL);
	map_fini(&survey->half_closed, NULL);
}

static bool note(void *context, int fd, const struct descriptor *descriptor)
{
	struct survey *survey = context;

	if (descriptor->socket &&
	    string_is(descriptor->socket->state, "CLOSE_WAIT") &&
	    !map_put(&survey->half_closed, fd, survey))
		return false;
	if (string_is(descriptor->path, "anon_inode:[eventpoll]") &&
	    !descriptors_in_epoll(survey->descriptors, fd, &survey->in_epoll))
		return false;
	return map_put(&survey->open, fd, survey);
}

static bool uses_epoll(const struct snapshot *snapshot)
{
	const struct runtime *runtime = &snapshot->runtime;

	array_each (coro, &snapshot->coros)
		for (size_t i = 0;
		     coro->kind == CORO_IDLE && i < coro->stack->depth; i++) {
			const struct site *site = coro->stack->sites[i];

			if (site_is_in(site, "_st_epoll_dispatch") ||
			    (site->module != runtime->module &&
			     site->symbol.name &&
			     strstr(site->symbol.name, "epoll_wait")))
				return true;
		}
	return false;
}

/* A closed descriptor leaves the epoll set, though its number is used again. */
static void check_closed(struct exam *exam, const struct survey *survey)
{
	const struct snapshot *snapshot = exam->snapshot;
	bool by_epoll = uses_epoll(snapshot);
	struct finding *finding = NULL;

	array_each (coro, &snapshot->coros)
		snapshot_each_polled (polled, snapshot, coro) {
			bool open = map_get(&survey->open, polled->fd);

			if (polled->fd < 0 ||
			    (open && (!by_epoll || map_get(&survey->in_epoll,
							   polled->fd))) ||
			    !snapshot_still_polls(snapshot, coro))
				continue;
			if (!finding) {
				finding = findings_add(&exam->findings,
						       FINDING_CLOSED_FD);
				text_printf(&finding->message,
					    "fd %d was closed while a "
					    "coroutine polled it, so no event "
					    "will wake that one",
					    polled->fd);
			}

			struct text *line = exam_blame(exam, finding, coro);

			if (line && open)
				text_printf(line,
					    "; %d has been opened again since",
					    polled->fd);
			break;
		}
}

static bool is_connecting(const struct coro *coro)
{
	for (size_t i = 0; i < coro->stack->depth; i++)
		if (site_is_in(coro->stack->sites[i], "st_connect"))
			return true;
	return false;
}

static void check_writers(struct exam *exam)
{
	const struct snapshot *snapshot = exam->snapshot;
	struct finding *finding = NULL;
	size_t unbounded = 0;

	array_each (coro, &snapshot->coros)
		snapshot_each_polled (polled, snapshot, coro) {
			struct descriptor descriptor = { 0 };

			if (!(polled->events & POLLOUT) || is_connecting(coro))
				continue;
			descriptors_get(exam->descriptors, polled->fd,
					&descriptor);
			if (descriptor.closed ||
			    (descriptor.socket &&
			     !descriptor.socket->send_queue))
				continue;
			finding = finding
					  ?: findings_add(&exam->findings,
							  FINDING_SLOW_PEER);
			unbounded += !coro->has_timeout;

			struct text *line = exam_blame(exam, finding, coro);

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
		    exam_culprits(finding),
		    exam_culprits(finding) == 1 ? " is" : "s are");
	if (unbounded)
		text_printf(&finding->message,
			    "%zu with no timeout, and so perhaps for ever",
			    unbounded);
	else
		text_add(&finding->message, "each has a timeout");
}

/* An _st_netfd_t begins with the descriptor and a flag for being in use. */
static bool is_netfd_among(struct target *target, uint64_t pointer,
			   const struct map *fds)
{
	uint64_t fd;
	uint64_t in_use;

	return pointer >= TARGET_BLOCK_SIZE &&
	       pointer % target->arch->word_size == 0 &&
	       !target_module_at(target, pointer) &&
	       target_read_uint(target, pointer + 4, 4, &in_use) &&
	       in_use == 1 && target_read_uint(target, pointer, 4, &fd) &&
	       map_get(fds, fd);
}

/* It polls one of FDS, or has one as its argument or in its outer frames. */
static bool holds(const struct snapshot *snapshot, const struct coro *coro,
		  const struct map *fds)
{
	struct target *target = snapshot->runtime.target;
	uint64_t base = coro_usual_base(coro->address);
	uint64_t word;

	snapshot_each_polled (polled, snapshot, coro)
		if (map_get(fds, polled->fd))
			return true;
	if (coro->kind != CORO_USER || coro->state == CORO_IO_WAIT)
		return false;
	if (is_netfd_among(target, coro->arg, fds))
		return true;
	for (uint64_t at = base;
	     at > coro->sp && base - at < HOLDER_SEARCH_MAX;) {
		at -= target->arch->word_size;
		if (target_read_word(target, at, &word) &&
		    base - word > coro->stack_size &&
		    is_netfd_among(target, word, fds))
			return true;
	}
	return false;
}

static void check_half_closed(struct exam *exam, const struct map *fds)
{
	if (fds->count < CLOSE_WAITS_MIN)
		return;

	struct finding *finding =
		findings_add(&exam->findings, FINDING_PILE_UP);

	text_printf(&finding->message,
		    "%zu sockets are in CLOSE_WAIT: their peers have gone, and "
		    "the program has not closed them",
		    fds->count);
	text_add(&finding->next, "show_coroutines --group");
	array_each (coro, &exam->snapshot->coros)
		if (holds(exam->snapshot, coro, fds))
			exam_blame(exam, finding, coro);
}

void check_io(struct exam *exam)
{
	CLEANUP(survey_fini)
	struct survey survey = { .descriptors = exam->descriptors };

	exam->findings.failed |=
		!descriptors_each(exam->descriptors, note, &survey);
	if (survey.open.count && !exam->findings.failed)
		check_closed(exam, &survey);
	check_writers(exam);
	check_half_closed(exam, &survey.half_closed);
}
