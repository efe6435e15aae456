#include "gdb/threads.h"

#include "gdb/dialect.h"
#include "gdb/gdb.h"
#include "gdb/served.h"

/* Parse `Thread 0x7f1c (LWP 12)`, `process 12`, or a stub's `Thread 10.12`. */
static int parse_tid(const char *id)
{
	const char *lwp = strstr(id, "LWP ");
	const char *dot = strchr(id, '.');
	const char *space = strchr(id, ' ');

	if (lwp)
		return (int)strtol(lwp + strlen("LWP "), NULL, 10);
	if (dot || space)
		return (int)strtol((dot ? dot : space) + 1, NULL, 10);
	return 0;
}

/* Parse `Thread 2 has target id '...'`. With several inferiors, 2 is `1.2`. */
static bool parse_line(const char *line, uint64_t inferior,
		       struct gdb_thread *out)
{
	static const char marker[] = " has target id '";
	char *end;

	if (!string_starts(line, "Thread "))
		return false;
	out->number = (int)strtol(line + strlen("Thread "), &end, 10);
	if (*end == '.') {
		if ((uint64_t)out->number != inferior)
			return false;
		out->number = (int)strtol(end + 1, &end, 10);
	}
	if (!string_starts(end, marker))
		return false;
	out->tid = parse_tid(end + strlen(marker));
	return true;
}

bool gdb_threads_init(struct gdb_threads *threads, struct error *err)
{
	AUTO_TEXT struct text found = { 0 };
	uint64_t inferior = 0;
	uint64_t selected;

	/* Unlike `info threads`, this does not unwind every thread. */
	*threads = (struct gdb_threads){ 0 };
	if ((!gdb_evaluate("$_inferior", &inferior, err) &&
	     !gdb_dialect->is_old) ||
	    !gdb_evaluate("$_thread", &selected, err) ||
	    !gdb_capture(&found, err, "%sthread find .",
			 gdb_dialect->no_frame_limit))
		return false;
	threads->selected = (int)selected;
	for (char *rest = found.data, *line; (line = gdb_next_line(&rest));) {
		struct gdb_thread thread;

		if (parse_line(line, inferior, &thread) &&
		    !array_add(&threads->list, thread))
			return error_no_memory(err);
	}
	return true;
}

void gdb_threads_fini(struct gdb_threads *threads)
{
	array_fini(&threads->list);
}

int gdb_threads_number(const struct gdb_threads *threads, int tid,
		       struct error *err)
{
	array_each (thread, &threads->list)
		if (thread->tid == tid)
			return thread->number;
	error_set(err, "GDB does not know OS thread %d", tid);
	return 0;
}

int gdb_threads_number_of(const struct target *target, uint64_t coroutine,
			  int tid, struct error *err)
{
	CLEANUP(gdb_threads_fini) struct gdb_threads threads = { 0 };

	if (target->is_served)
		tid = gdb_served_thread(coroutine, err);
	return tid && gdb_threads_init(&threads, err)
		       ? gdb_threads_number(&threads, tid, err)
		       : 0;
}

int gdb_threads_selected_tid(const struct gdb_threads *threads)
{
	array_each (thread, &threads->list)
		if (thread->number == threads->selected)
			return thread->tid;
	return 0;
}

/* `frame` also sets the line that `list` and `jump +1` count from. */
bool gdb_threads_select_frame(size_t level, struct error *err)
{
	return gdb_capture(NULL, err, "select-frame level %#zx", level) &&
	       gdb_capture(NULL, err, "frame level %#zx", level);
}

bool gdb_threads_read_level(size_t *level, struct error *err)
{
	static const char label[] = "Stack level ";
	AUTO_TEXT struct text info = { 0 };

	if (!gdb_capture(&info, err, "info frame"))
		return err->kind != ERROR_INTERRUPTED;
	if (string_starts(text_string(&info), label))
		*level = strtoul(info.data + strlen(label), NULL, 10);
	return true;
}
