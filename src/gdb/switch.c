#include "gdb/switch.h"

#include "gdb/detours.h"
#include "gdb/dialect.h"
#include "gdb/frames.h"
#include "gdb/gdb.h"
#include "gdb/hooks.h"
#include "gdb/markers.h"
#include "gdb/mi.h"
#include "gdb/served.h"
#include "gdb/settings.h"
#include "gdb/threads.h"

static struct {
	uint64_t coroutine; /* 0 while there is no switch */
	struct gdb_frames frames;
	bool is_thread; /* under `serve`, so there is no detour */

	/* What to restore when the switch ends. */
	int thread; /* 0 if it has not changed */
	size_t level;
	struct text settings;
	bool call_stopped; /* a function that the user called has stopped */
} current;

uint64_t gdb_switch_coroutine(void)
{
	return current.coroutine;
}

static bool undo(bool reselect, struct error *err)
{
	__auto_type was = current;

	gdb_frames_fini(&current.frames);
	memset(&current, 0, sizeof(current));

	bool ok = gdb_detours_clear(err);

	gdb_settings_undo(&was.settings);
	if (ok && reselect && was.thread)
		ok = gdb_dialect_select_thread(was.thread, err);
	if (ok && reselect)
		ok = gdb_threads_select_frame(was.level, err);

	/* The thread or frame may be gone, which must not block a command. */
	return ok || err->kind != ERROR_INTERRUPTED;
}

static bool is_inside_call(void)
{
	AUTO_TEXT struct text calls = { 0 };

	return gdb_capture(&calls, IGNORE_ERROR,
			   "maintenance print dummy-frames") &&
	       calls.length;
}

/*
 * End the switch while a function that the user called is still stopped. The
 * old selection is useless then, so keep the current frame if it survives.
 */
static bool undo_inside_call(struct error *err)
{
	uint64_t before = 0;
	uint64_t after = 0;

	current.thread = 0;
	current.level = 0;
	if (gdb_evaluate("$sp", &before, IGNORE_ERROR))
		gdb_threads_read_level(&current.level, IGNORE_ERROR);
	if (!undo(true, err))
		return false;
	if (!gdb_evaluate("$sp", &after, IGNORE_ERROR) || after != before)
		gdb_threads_select_frame(0, IGNORE_ERROR);
	return true;
}

/* With RESELECT, go back to the thread and frame from before the switch. */
static bool end(bool reselect, struct error *err)
{
	if (gdb_hooks_suspended() || !current.coroutine)
		return true;
	gdb_hooks_suspend();

	bool ok = reselect && current.call_stopped && is_inside_call()
			  ? undo_inside_call(err)
			  : undo(reselect, err);

	gdb_hooks_resume();
	return ok;
}

/*
 * If a called function throws or faults, GDB unwinds it and looks for the frame
 * that was selected. GDB 13 aborts if that has gone, so the switch must stay.
 */
bool gdb_switch_on_stop(struct error *err)
{
	if (gdb_hooks_suspended() || !current.coroutine)
		return true;
	current.call_stopped = is_inside_call();
	return current.call_stopped || end(false, err);
}

bool gdb_switch_on_resume(struct error *err)
{
	AUTO_TEXT struct text notice = { 0 };

	if (current.is_thread)
		return end(false, err);
	if (current.coroutine && !gdb_hooks_suspended())
		text_printf(
			&notice,
			"Left coroutine %#" PRIx64
			": this runs the OS thread. To debug one coroutine, see st_break and st_attach.\n",
			current.coroutine);
	return end(true, err) &&
	       (!notice.length || gdb_warn(notice.data, notice.length, err));
}

bool gdb_switch_leave(struct error *err)
{
	return end(true, err);
}

/* Select the coroutine's thread, so that errno and other TLS are right. */
static bool select_thread(int tid, struct error *err)
{
	CLEANUP(gdb_threads_fini) struct gdb_threads threads = { 0 };

	if (!gdb_threads_init(&threads, err))
		return false;

	int number = threads.list.count == 1
			     ? threads.selected
			     : gdb_threads_number(&threads, tid, err);

	if (!number)
		return false;
	if (number == threads.selected)
		return true;
	current.thread = threads.selected;
	return gdb_dialect_select_thread(number, err);
}

/* GDB ends a backtrace at main, even where that is frame #0. */
static bool look_past_main(const struct switch_plan *plan, struct error *err)
{
	return !plan->parked || !site_is_in(plan->real_top.site, "main") ||
	       gdb_settings_change("backtrace past-main", "on",
				   &current.settings, err);
}

static bool check_limit(struct target *target, struct error *err)
{
	size_t limit = gdb_setting_limit("backtrace limit");

	if (!limit || limit >= current.frames.end)
		return true;
	if (limit <= current.frames.first)
		return error_set(err,
				 "`set backtrace limit` hides all its frames");
	warnings_add(target->warnings,
		     "`set backtrace limit` hides frames #%zu and up from "
		     "GDB's commands",
		     limit);
	return true;
}

static bool add_detours(struct target *target, const struct switch_plan *plan,
			struct error *err)
{
	return gdb_detours_prepare(target->arch, err) &&
	       gdb_markers_load(target, err) && select_thread(plan->tid, err) &&
	       look_past_main(plan, err) && gdb_detours_set(target, plan, err);
}

bool gdb_switch_enter(struct target *target, const struct switch_plan *plan,
		      size_t *level, struct error *err)
{
	if (gdb_hooks_suspended())
		return error_set(err, "a hook called st_bt during a switch");
	struct switch_plan as_thread = *plan;

	if (target->is_served) {
		as_thread.parked = false;
		as_thread.tid = gdb_served_thread(plan->coroutine, err);
		plan = &as_thread;
		if (!plan->tid)
			return false;
	}
	gdb_hooks_suspend();
	current.is_thread = target->is_served;

	bool ok = gdb_threads_read_level(&current.level, err) &&
		  gdb_hooks_install(err) &&
		  (target->is_served ? select_thread(plan->tid, err)
				     : add_detours(target, plan, err)) &&
		  gdb_frames_init(&current.frames, target, plan, err) &&
		  check_limit(target, err) &&
		  gdb_threads_select_frame(current.frames.first, err);

	if (ok) {
		current.coroutine = plan->coroutine;
		*level = current.frames.first;
	} else {
		undo(true, IGNORE_ERROR);
	}
	gdb_hooks_resume();
	return ok;
}

bool gdb_switch_print_frames(const struct frame_request *request,
			     struct text *capture, struct error *err)
{
	/* The user's hook-backtrace must not end the switch while we print. */
	gdb_hooks_suspend();

	bool ok = gdb_frames_print(&current.frames, request, capture, err);

	gdb_hooks_resume();
	return ok;
}

const char *gdb_switch_hazard(const struct target *target)
{
	if (target->kind == TARGET_CORE || target->is_served ||
	    !gdb_mi_is_listening())
		return NULL;
	return "an IDE's step, finish and return run none of GDB's hooks, and "
	       "could move the live thread onto its stack; `st_bt COROUTINE "
	       "full` shows its locals, and on a core the switch stays";
}
