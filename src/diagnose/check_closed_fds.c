/*
 * Descriptors that were closed while a coroutine polled them. Epoll then
 * forgets the descriptor for ever, even if its number is used again.
 */
#include "diagnose/checks.h"

enum {
	UNSTOPPED_LOOKS = 5,
	PAUSE_US = 2000,
};

struct suspect {
	const struct coro *coro;
	int fd;
	bool reopened;
};

struct search {
	struct checks *checks;
	struct map watched; /* the descriptors in those sets */
	ARRAY(struct suspect) suspects;
};

static void search_fini(struct search *search)
{
	map_fini(&search->watched, NULL);
	array_fini(&search->suspects);
}

static bool read_watched(struct search *search)
{
	map_fini(&search->watched, NULL);
	array_each (fd, &search->checks->open_files.epolls)
		if (!descriptors_in_epoll(search->checks->descriptors, *fd,
					  &search->watched))
			return false;
	return true;
}

/* The program may use epoll itself, while State Threads uses select. */
static bool uses_epoll(const struct search *search,
		       const struct scheduler *scheduler)
{
	const struct snapshot *snapshot = search->checks->snapshot;

	snapshot_each_of (coro, snapshot, scheduler) {
		snapshot_each_polled (polled, snapshot, coro)
			if (map_get(&search->watched, polled->fd))
				return true;
		for (size_t at = 0;
		     coro->kind == CORO_IDLE && at < coro->stack->depth; at++) {
			const char *name = coro->stack->sites[at]->symbol.name;

			if (name && strstr(name, "epoll_"))
				return true;
		}
	}
	return false;
}

/* A duplicated descriptor stays in the set, and its events still arrive. */
static bool is_lost(struct search *search, struct suspect *suspect)
{
	struct descriptor descriptor;

	if (map_get(&search->watched, suspect->fd) ||
	    !descriptors_get(search->checks->descriptors, suspect->fd,
			     &descriptor))
		return false;
	suspect->reopened = !descriptor.closed;
	return true;
}

static bool find_suspects(struct search *search,
			  const struct scheduler *scheduler)
{
	const struct snapshot *snapshot = search->checks->snapshot;
	bool by_epoll = uses_epoll(search, scheduler);

	snapshot_each_of (coro, snapshot, scheduler) {
		snapshot_each_polled (polled, snapshot, coro) {
			struct suspect suspect = { coro, polled->fd, false };

			if (!is_lost(search, &suspect) ||
			    (suspect.reopened && !by_epoll) ||
			    !coro_still_polls(&snapshot->runtime, coro,
					      polled->fd))
				continue;
			if (!array_add(&search->suspects, suspect))
				return false;
			break;
		}
	}
	return true;
}

/* Keep only the suspects that still poll a lost descriptor. */
static void look_again(void *context)
{
	struct search *search = context;
	bool known = read_watched(search);

	array_keep_if(
		suspect, &search->suspects,
		known && is_lost(search, suspect) &&
			coro_still_polls(&search->checks->snapshot->runtime,
					 suspect->coro, suspect->fd));
}

/*
 * A running process may have closed the descriptor and be back in the same wait
 * with a new one. Only a second stop gives proof. Stops are costly, so first
 * drop the suspects that we can without one.
 */
static bool confirm(struct search *search)
{
	const struct target *target = search->checks->snapshot->runtime.target;

	for (int i = 0; i < UNSTOPPED_LOOKS && search->suspects.count; i++) {
		usleep(PAUSE_US);
		look_again(search);
	}
	return search->suspects.count && target->while_stopped &&
	       target->while_stopped(target, look_again, search);
}

/* A running coroutine may have just closed it, and be about to wake CORO. */
static bool another_runs(const struct snapshot *snapshot,
			 const struct coro *coro)
{
	array_each (other, &snapshot->coros)
		if (other->on_cpu && other->scheduler == coro->scheduler)
			return other->kind != CORO_IDLE;
	return false;
}

static void report(struct search *search, bool proven)
{
	struct checks *checks = search->checks;
	struct finding *finding =
		findings_add(&checks->findings, FINDING_CLOSED_FD);

	text_printf(&finding->message,
		    "fd %d was closed while a coroutine polled it, so no event "
		    "will wake that coroutine",
		    search->suspects.items[0].fd);
	if (!proven) {
		finding->severity = SEVERITY_WARNING;
		text_add(&finding->message,
			 "; but the program may be about to wake it");
	}
	array_each (suspect, &search->suspects) {
		struct text *line =
			checks_blame(checks, finding, suspect->coro);

		if (line && suspect->reopened)
			text_printf(line, "; %d has been opened again since",
				    suspect->fd);
	}
}

void check_closed_fds(struct checks *checks)
{
	const struct snapshot *snapshot = checks->snapshot;
	CLEANUP(search_fini)
	struct search search = { .checks = checks };

	/* With select or poll, a closed descriptor wakes its coroutine. */
	if (!checks->open_files.epolls.count || !read_watched(&search))
		return;
	array_each (scheduler, &snapshot->runtime.schedulers)
		no_memory_unless(find_suspects(&search, scheduler));
	if (!search.suspects.count)
		return;

	bool proven = snapshot->runtime.target->running_now
			      ? confirm(&search)
			      : !another_runs(snapshot,
					      search.suspects.items[0].coro);

	if (search.suspects.count)
		report(&search, proven);
}
