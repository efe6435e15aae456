/*
 * A crash, and the coroutine that made a call of the library fail just before.
 */
#include "base/errno_name.h"
#include "coro/backtrace.h"
#include "diagnose/checks.h"

#include <errno.h>

enum { FRAMES_SEARCH_MAX = 2048, OBJECT_SEARCH_MAX = 128 };

/* The calls that fail because of what another coroutine does. */
enum conflict {
	CONFLICT_JOIN,
	CONFLICT_CLOSE,
	CONFLICT_DESTROY,
	CONFLICT_UNLOCK,
	CONFLICTS
};

static const struct {
	int error;
	const char
		*words[3]; /* in the name of a function that makes the call */
	const char *text;
} conflicts[CONFLICTS] = {
	{ EINVAL,
	  { "join", "stop" },
	  "it already joins the same coroutine, so a second join fails with EINVAL" },
	{ EBUSY,
	  { "close" },
	  "it still polls the descriptor, so closing that fails with EBUSY" },
	{ EBUSY,
	  { "destroy" },
	  "it still waits on the condition or mutex, so destroying that fails with EBUSY" },
	{ EPERM,
	  { "unlock" },
	  "it holds the mutex, so an unlock by another fails with EPERM" },
};

struct search {
	struct checks *checks;
	struct map rivals[CONFLICTS]; /* by the object, or by the descriptor */
	bool is_likely[CONFLICTS];
	const struct coro *rival;
	enum conflict conflict;
};

static void search_fini(struct search *search)
{
	for (size_t i = 0; i < CONFLICTS; i++)
		map_fini(&search->rivals[i], NULL);
}

static void add_rival(struct search *search, enum conflict conflict,
		      uint64_t key, const struct coro *coro)
{
	if (coro && !coro->on_cpu)
		no_memory_unless(
			map_put(&search->rivals[conflict], key, (void *)coro));
}

static void index_rivals(struct search *search)
{
	struct snapshot *snapshot = search->checks->snapshot;

	array_each (coro, &snapshot->coros) {
		snapshot_each_polled (polled, snapshot, coro)
			add_rival(search, CONFLICT_CLOSE, polled->fd, coro);
		if (coro->state == CORO_COND_WAIT && coro->wait_owner)
			add_rival(search, CONFLICT_JOIN, coro->wait_owner,
				  coro);
		else if (coro->wait_object)
			add_rival(search, CONFLICT_DESTROY, coro->wait_object,
				  coro);
		if (coro->state == CORO_LOCK_WAIT)
			add_rival(search, CONFLICT_UNLOCK, coro->wait_object,
				  snapshot_coro(snapshot, coro->wait_owner));
	}
}

static bool try_value(struct search *search, uint64_t value)
{
	for (enum conflict conflict = 0; value && conflict < CONFLICTS;
	     conflict++) {
		uint64_t key = value;

		if (!search->is_likely[conflict] ||
		    (conflict == CONFLICT_CLOSE &&
		     !runtime_read_fd_handle(&search->checks->snapshot->runtime,
					     value, &key)))
			continue;
		search->rival = map_get(&search->rivals[conflict], key);
		search->conflict = conflict;
		if (search->rival)
			return true;
	}
	return false;
}

/* Try the words of a frame, and then the members of what those point to. */
static void search_words(struct search *search, uint64_t start, uint64_t end)
{
	struct target *target = search->checks->snapshot->runtime.target;
	unsigned word = target->arch->word_size;
	uint64_t value;
	uint64_t member;

	for (uint64_t at = start;
	     at < end && target_read_word(target, at, &value); at += word)
		if (try_value(search, value))
			return;
	for (uint64_t at = start;
	     at < end && target_read_word(target, at, &value); at += word)
		for (uint64_t offset = 0;
		     offset < OBJECT_SEARCH_MAX &&
		     !snapshot_coro(search->checks->snapshot, value) &&
		     target_read_word(target, value + offset, &member);
		     offset += word)
			if (try_value(search, member))
				return;
}

/* Logging may have changed errno since, so the function's name counts too. */
static void find_rival(struct search *search)
{
	const struct incident *incident = &search->checks->incident;
	const struct trace *trace = &search->checks->snapshot->trace;
	const char *function = incident->where.place->function ?: "";

	for (enum conflict conflict = 0; conflict < CONFLICTS; conflict++) {
		search->is_likely[conflict] =
			incident->words.error == conflicts[conflict].error;
		for (const char *const *word = conflicts[conflict].words; *word;
		     word++)
			search->is_likely[conflict] |=
				strstr(function, *word) != NULL;
	}
	index_rivals(search);
	if (!no_memory_unless(backtrace_take(search->checks->snapshot,
					     incident->running, IGNORE_ERROR)))
		return;
	/* Its registers are saved in the frame that it has called. */
	array_each (frame, &trace->frames)
		if (frame->site == incident->where.site &&
		    frame > trace->frames.items && frame->cfa) {
			search_words(search,
				     MAX(frame[-1].sp,
					 frame->cfa - FRAMES_SEARCH_MAX),
				     frame->cfa);
			return;
		}
}

static void write_message(const struct incident *incident,
			  const struct target *target, struct text *out)
{
	const struct last_words *words = &incident->words;

	text_add(out, "the program crashed with ");
	incident_write_signal(target, incident->first_signal, out);
	text_add_between(out, " in ",
			 incident->where.place ? incident->where.place->function
					       : NULL,
			 "");
	text_add_between(out, ", by an uncaught exception of type ",
			 words->exception.data, "");
	text_add_between(out, ": ", words->message.data, "");
	if (out->length && out->data[out->length - 1] == '.')
		out->data[--out->length] = '\0';
	if (incident->report.length) {
		const char *first = incident->report.data + strlen("ERROR: ");
		AUTO_FREE char *line = strndup(
			first, (strstr(first, " on ")
					?: first + strcspn(first, "\n")) -
				       first);

		text_add_between(out, ": ", line, "");
	}
	/* After a bad access, errno is only what some earlier call left. */
	if (incident->first_signal == SIGABRT && !words->exception.length)
		text_add_between(out, "; errno is ", errno_name(words->error),
				 "");
}

void check_crash(struct checks *checks)
{
	const struct incident *incident = &checks->incident;
	CLEANUP(search_fini) struct search search = { .checks = checks };

	if (incident->cause != CAUSE_FAULT)
		return;

	struct finding *finding =
		findings_add(&checks->findings, FINDING_CRASH);

	write_message(incident, checks->snapshot->runtime.target,
		      &finding->message);
	if (!incident->running) {
		if (incident->unmapped)
			address_list_add(&finding->culprits,
					 incident->unmapped);
		text_printf(&finding->evidence,
			    "on thread %d, in no listed coroutine",
			    incident->thread->tid);
		text_add(&finding->next, "show_coroutines --group");
		return;
	}
	checks_blame(checks, finding, incident->running);
	if (incident->first_signal == SIGABRT && incident->where.site &&
	    !incident->report.length)
		find_rival(&search);

	struct text *line =
		search.rival ? checks_blame(checks, finding, search.rival)
			     : NULL;

	if (line)
		text_printf(line, "; %s", conflicts[search.conflict].text);
}
