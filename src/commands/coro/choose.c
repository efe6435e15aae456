#include "commands/coro/choose.h"

#include "coro/backtrace.h"

enum {
	RED_ZONE_MAX = 128,
	ADDRESS_DIGITS_MIN = 8,
};

/* Remove the label and punctuation around a value copied from a listing. */
static char *trim_pasted(const char *text)
{
	static const char *const labels[] = { "thread:", "id:", "#" };

	for (size_t i = 0; i < COUNT_OF(labels); i++)
		if (string_starts(text, labels[i]))
			text += strlen(labels[i]);
	text += strspn(text, " \"");

	size_t size = strlen(text);

	while (size && strchr(",:;.\"", text[size - 1]))
		size--;
	return strndup(text, size);
}

bool choose_parse(const struct frontend *frontend, const char *text,
		  uint64_t *out, struct error *err)
{
	AUTO_FREE char *trimmed = trim_pasted(text);

	if (!trimmed)
		return error_no_memory(err);
	if (args_number(trimmed, out))
		return true;
	if (!frontend->debugger)
		error_usage(err, "it is not a number");
	else if (frontend->debugger->evaluate(text, out, err))
		return true;

	/* Logs and crash reports often leave the 0x out. */
	size_t digits = strspn(trimmed, "0123456789abcdefABCDEF");

	if (err->kind != ERROR_INTERRUPTED && !trimmed[digits] &&
	    digits >= ADDRESS_DIGITS_MIN && digits <= 16) {
		*out = strtoull(trimmed, NULL, 16);
		return true;
	}
	return error_wrap(err, "\"%s\" is not a coroutine", text);
}

/* A main coroutine's stack has no known bounds, so go by its frames. */
static bool frames_contain(const struct trace *trace, uint64_t address)
{
	array_each (frame, &trace->frames)
		if (!frame->site->rules.signal_frame &&
		    address + RED_ZONE_MAX >= frame->sp && address < frame->cfa)
			return true;
	return false;
}

struct coro *choose_by_number(struct snapshot *snapshot, uint64_t number,
			      struct error *err)
{
	size_t total = snapshot->coros.count;

	if (number >= 1 && number <= total)
		return &snapshot->coros.items[number - 1];

	struct coro *found = snapshot_coro_at(snapshot, number);

	if (found)
		return found;
	array_each (coro, &snapshot->coros) {
		if (coro->kind != CORO_MAIN && !coro->on_cpu)
			continue;
		if (!backtrace_take(snapshot, coro, err))
			return NULL;
		if (frames_contain(&snapshot->trace, number))
			return coro;
	}

	if (number <= UINT16_MAX || number <= 10 * total)
		error_usage(err,
			    "%" PRIu64 " is not a coroutine: the ids run from "
			    "1 to %zu (see show_coroutines)",
			    number, total);
	else if (coro_has_shape(&snapshot->runtime, number))
		error_usage(err,
			    "%#" PRIx64
			    " is not a coroutine any more: it has exited",
			    number);
	else
		error_usage(err,
			    "%#" PRIx64 " is not a coroutine, nor on the stack "
			    "of one (see show_coroutines)",
			    number);
	return NULL;
}

struct coro *choose_running(struct snapshot *snapshot, struct error *err)
{
	int tid = snapshot->runtime.target->selected_tid;
	int base = snapshot->runtime.target->tid_base;
	struct coro *chosen = NULL;

	/* In a core from st_export, that thread may itself be a coroutine. */
	if (base > 0 && tid > base &&
	    (size_t)(tid - base) <= snapshot->coros.count)
		return &snapshot->coros.items[tid - base - 1];
	array_each (coro, &snapshot->coros) {
		const struct os_thread *thread =
			snapshot_scheduler(snapshot, coro)->thread;

		if (coro->on_cpu && (!chosen || (thread && thread->tid == tid)))
			chosen = coro;
	}
	if (!chosen)
		error_usage(err, "no coroutine is running; name one by its id "
				 "(see show_coroutines)");
	return chosen;
}

static const char CID_LETTERS[] = "[]0123456789abcdefghijklmnopqrstuvwxyz";

bool choose_may_be_cid(const char *text, const struct error *err)
{
	return err->kind != ERROR_INTERRUPTED &&
	       !text[strspn(text, CID_LETTERS)];
}

/*
 * A client has several coroutines. The one with its port is the connection's.
 */
static struct coro *find_by_cid(struct request *request, const char *text)
{
	AUTO_FREE char *cid = strndup(text + (*text == '['),
				      strcspn(text + (*text == '['), "]"));
	struct coro *found = NULL;

	array_each (coro, &request->snapshot.coros)
		if (cid &&
		    string_is(identities_get_label(&request->identities, coro)
				      .cid,
			      cid)) {
			if (identities_get(&request->identities, coro).port)
				return coro;
			found = found ?: coro;
		}
	return found;
}

struct coro *choose_named(struct request *request, const char *text,
			  uint64_t number, struct error *err)
{
	return (number ? choose_by_number(&request->snapshot, number, err)
		       : NULL)
		       ?: find_by_cid(request, text);
}
