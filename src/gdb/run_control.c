#include "gdb/run_control.h"

#include "gdb/breakpoints.h"
#include "gdb/dialect.h"
#include "gdb/gdb.h"
#include "gdb/settings.h"
#include "gdb/switch.h"
#include "gdb/threads.h"
#include "inferior/live/proc_status.h"

#include <signal.h>

static struct {
	bool busy;
	int thread;
	size_t level;
	uint64_t catchpoint; /* for SIGSTOP */
	bool pinned;
	struct text output; /* what GDB printed during the last run */

	/* Scripts that undo begin, and each of three later changes. */
	struct text undo, undo_disable, undo_catch, undo_pin;
} current;

bool gdb_control_is_busy(void)
{
	return current.busy;
}

static bool save_selection(struct error *err)
{
	uint64_t number;
	struct error unset;

	if (!gdb_evaluate("$_thread", &number, err) ||
	    !gdb_threads_read_level(&current.level, err))
		return false;
	current.thread = (int)number;

	/* Our catchpoints change $bpnum, which the user's scripts rely on. */
	if (gdb_evaluate("$bpnum", &number, &unset))
		text_printf(&current.undo, "set $bpnum = %#" PRIx64 "\n",
			    number);
	else
		text_add(&current.undo, "set $bpnum = $_stplugin_void\n");
	return true;
}

static bool select_tid(int tid, struct error *err)
{
	CLEANUP(gdb_threads_fini) struct gdb_threads threads = { 0 };

	if (!gdb_threads_init(&threads, err))
		return false;

	int number = gdb_threads_number(&threads, tid, err);

	return number && gdb_dialect_select_thread(number, err);
}

static bool pin_breakpoints(bool pinned, struct error *err)
{
	if (pinned == current.pinned)
		return true;
	current.pinned = pinned;
	if (!pinned) {
		gdb_settings_undo(&current.undo_pin);
		return gdb_breakpoints_reset(err);
	}

	/* The setting takes effect at the next change to any breakpoint. */
	return gdb_settings_change("breakpoint always-inserted", "on",
				   &current.undo_pin, err) &&
	       gdb_capture(NULL, err, "enable %" PRIu64, current.catchpoint);
}

static void end(int tid)
{
	gdb_settings_undo(&current.undo_catch);
	pin_breakpoints(false, IGNORE_ERROR);
	gdb_settings_undo(&current.undo_disable);
	if (tid)
		select_tid(tid, IGNORE_ERROR);
	else if (gdb_dialect_select_thread(current.thread, IGNORE_ERROR) &&
		 (!current.level ||
		  !gdb_threads_select_frame(current.level, IGNORE_ERROR)))
		gdb_threads_select_frame(0, IGNORE_ERROR);
	gdb_settings_undo(&current.undo);
	text_fini(&current.output);
	memset(&current, 0, sizeof(current));
}

/*
 * Silence the newest breakpoint, and add to UNDO the command that deletes it.
 */
static bool adopt_breakpoint(struct text *undo, uint64_t *number,
			     struct error *err)
{
	if (!gdb_evaluate("$bpnum", number, err))
		return false;
	text_printf(undo, "delete %" PRIu64 "\n", *number);
	return gdb_dialect_silence(*number, err);
}

/*
 * Catch the stop timer's signal. Unlike `handle`, a catchpoint can be silent.
 */
static bool catch_sigstop(struct error *err)
{
	return gdb_capture(NULL, err, "catch signal SIGSTOP") &&
	       adopt_breakpoint(&current.undo, &current.catchpoint, err);
}

static bool check_allowed(const char *permission, struct error *err)
{
	return gdb_setting_is(permission, "on") ||
	       error_set(err, "`set %s` is off", permission);
}

/* While it records, GDB single-steps the program, or only replays its past. */
static bool check_not_recording(struct error *err)
{
	AUTO_TEXT struct text shown = { 0 };

	return gdb_capture(&shown, err, "info record") &&
	       (!strstr(text_string(&shown), "Active record target") ||
		error_set(err,
			  "GDB is recording the program, so it cannot run "
			  "freely; first use `record goto end` and `record "
			  "stop`"));
}

static bool begin(struct breakpoints *breakpoints, struct error *err)
{
	static const char *const settings[][2] = {
		{ "follow-fork-mode", "parent" },
		{ "detach-on-fork", "on" },
		{ "schedule-multiple", "off" },
		{ "print thread-events", "off" },
		{ "print inferior-events", "off" },
	};

	if (gdb_setting_is("non-stop", "on"))
		return error_set(err,
				 "the pmu commands need `set non-stop off`");
	if (!check_allowed("may-write-memory", err) ||
	    !check_allowed("may-insert-breakpoints", err) ||
	    !check_allowed("may-interrupt", err))
		return error_wrap(err, "GDB cannot run the program");
	if (!check_not_recording(err) || !gdb_switch_leave(err))
		return false;
	current.busy = true;

	bool ok = save_selection(err) &&
		  gdb_breakpoints_list(breakpoints, err) &&
		  gdb_settings_pass_signals(&current.undo, err) &&
		  catch_sigstop(err);

	for (size_t i = 0; ok && i < COUNT_OF(settings); i++)
		ok = gdb_settings_change(settings[i][0], settings[i][1],
					 &current.undo, err);
	if (!ok)
		end(0);
	return ok;
}

static bool stopped_tid(int *tid, struct error *err)
{
	CLEANUP(gdb_threads_fini) struct gdb_threads threads = { 0 };

	for (int tries = 0; !gdb_threads_init(&threads, err); tries++) {
		gdb_threads_fini(&threads);
		if (err->kind != ERROR_INTERRUPTED || tries == 3)
			return false;
	}
	*tid = gdb_threads_selected_tid(&threads);
	if (!threads.list.count || proc_status_state(*tid))
		return true;

	/* A thread that ran alone has exited, and GDB needs another. */
	*tid = -1;
	array_each (thread, &threads.list)
		if (proc_status_state(thread->tid))
			return gdb_dialect_select_thread(thread->number, err);
	return true;
}

static bool resume(int *tid, bool alone, int signal, struct error *err)
{
	AUTO_TEXT struct text undo = { 0 };

	/* Set this for each run: GDB cannot restore it after an exit. */
	bool ok = (!*tid || select_tid(*tid, err)) &&
		  ((!alone && !gdb_setting_is("scheduler-locking", "on")) ||
		   gdb_settings_change("scheduler-locking",
				       alone ? "on" : "off", &undo, err));

	text_fini(&current.output);
	ok = ok && gdb_dialect_resume(!signal		 ? "continue"
				      : signal == SIGINT ? "signal SIGINT"
							 : "signal SIGSTOP",
				      &current.output, err);
	gdb_settings_undo(&undo);
	return (ok || err->kind == ERROR_INTERRUPTED) && stopped_tid(tid, err);
}

/* The output may come from the user's dprintf commands and hooks. */
static void show_output(bool with_stop)
{
	AUTO_TEXT struct text shown = { 0 };

	for (char *rest = current.output.data, *line;
	     (line = gdb_next_line(&rest));) {
		if (!with_stop && string_starts(line, "[Switching to "))
			continue;
		while (line) {
			text_add_printable(&shown, strsep(&line, "\t"));
			text_add(&shown, line ? "\t" : "\n");
		}
	}
	gdb_print(text_string(&shown), shown.length, IGNORE_ERROR);
	text_fini(&current.output);
	if (with_stop)
		gdb_execute(IGNORE_ERROR, "frame");
}

static bool drop_signal(struct error *err)
{
	return gdb_insist("queue-signal 0", err);
}

static bool catch_syscalls(const long *numbers, size_t count, struct error *err)
{
	AUTO_TEXT struct text list = { 0 };
	uint64_t number;

	gdb_settings_undo(&current.undo_catch);
	for (size_t i = 0; i < count; i++)
		text_printf(&list, " %#lx", numbers[i]);
	if (list.failed)
		return error_no_memory(err);
	return !count ||
	       (gdb_capture(NULL, err, "catch syscall%s", text_string(&list)) &&
		adopt_breakpoint(&current.undo_catch, &number, err));
}

static bool disable_breakpoints(bool disabled, struct error *err)
{
	gdb_settings_undo(&current.undo_disable);
	return !disabled || gdb_breakpoints_disable(current.catchpoint,
						    &current.undo_disable, err);
}

static bool flush_caches(struct error *err)
{
	return gdb_flush_frames(err) &&
	       gdb_insist(gdb_dialect->flush_memory, err);
}

static bool may_call(struct error *err)
{
	return check_allowed("may-call-functions", err) &&
	       check_allowed("may-write-registers", err);
}

const struct run_control gdb_control = {
	.begin = begin,
	.end = end,
	.resume = resume,
	.show_output = show_output,
	.drop_signal = drop_signal,
	.catch_syscalls = catch_syscalls,
	.pin_breakpoints = pin_breakpoints,
	.disable_breakpoints = disable_breakpoints,
	.flush_caches = flush_caches,
	.may_call = may_call,
};
