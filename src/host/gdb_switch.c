#include "host/gdb_switch.h"

#include "host/gdb.h"
#include "host/gdb_detours.h"
#include "host/gdb_frames.h"
#include "host/gdb_hooks.h"
#include "host/gdb_markers.h"
#include "host/gdb_mi.h"
#include "host/gdb_threads.h"

static struct {
	uint64_t coroutine; /* 0 while there is no switch */
	struct gdb_frames frames;

	/* What to put back. */
	int thread; /* 0 if it has not changed */
	size_t level;
	bool past_main;
} current;

static uint64_t switched(void)
{
	return current.coroutine;
}

/* GDB announces a new selection straight to the user, past any capture. */
static bool go_to_thread(int number, struct error *err)
{
	return gdb_capture(NULL, err,
			   "with suppress-cli-notifications on -- thread %d",
			   number);
}

/* `frame` also sets the line that `list` and `jump +1` count from. */
static bool go_to_frame(size_t level, struct error *err)
{
	return gdb_capture(NULL, err, "select-frame level %zu", level) &&
	       gdb_capture(NULL, err, "frame level %zu", level);
}

static bool undo(bool reselect, struct error *err)
{
	__auto_type was = current;

	gdb_frames_fini(&current.frames);
	memset(&current, 0, sizeof(current));

	bool ok = gdb_detours_set(NULL, err);

	if (was.past_main)
		ok &= gdb_execute(err, "set backtrace past-main off");
	if (ok && reselect && was.thread)
		ok = go_to_thread(was.thread, err);
	if (ok && reselect)
		ok = go_to_frame(was.level, err);

	/* The thread or frame may be gone, which must not block a command. */
	return ok || err->kind != ERROR_INTERRUPTED;
}

bool gdb_switch_end(bool reselect, struct error *err)
{
	if (gdb_hooks_held() || !current.coroutine)
		return true;
	gdb_hooks_hold();

	bool ok = undo(reselect, err);

	gdb_hooks_resume();
	return ok;
}

static bool leave(struct error *err)
{
	return gdb_switch_end(true, err);
}

/* After a real return the link register holds the pc, and GDB relies on that.
 */
static struct regs as_returned(const struct arch *arch, struct regs regs)
{
	if (arch->link != REG_NONE)
		regs_set(&regs, arch->link, regs.value[REG_PC]);
	return regs;
}

static struct regs marker_regs(const struct target *target,
			       enum gdb_marker marker, uint64_t sp)
{
	struct regs regs = { 0 };

	regs_set(&regs, target->arch->sp, sp);
	regs_set(&regs, REG_PC, gdb_marker_pc(target, marker));
	return as_returned(target->arch, regs);
}

/* A made-up id would break the frame's arguments, so give it its true one. */
static void add_detour(struct detours *detours, const struct frame *frame,
		       struct regs caller)
{
	detours->list[detours->count++] = (struct detour){
		.sp = frame->sp,
		.pc = frame->site->pc,
		.cfa = frame->cfa ? frame->cfa : frame->sp,
		.function = frame->site->function,
		.caller = caller,
	};
}

static bool plan_detours(struct target *target, const struct switch_plan *plan,
			 struct detours *out, struct error *err)
{
	const struct arch *arch = target->arch;

	*out = (struct detours){ .arch = arch,
				 .big_endian = target->big_endian };
	if (plan->cut_last) {
		const struct frame *last = array_last(&plan->trace->frames);

		add_detour(out, last,
			   marker_regs(target, MARKER_ENTRY,
				       last->cfa ? last->cfa : last->sp));
	}
	out->guard_at = plan->saved_at;
	out->guard_size = arch->context.count * arch->word_size;
	if (!target_read(target, out->guard_at, out->guard, out->guard_size))
		return error_set(err, "its registers are missing");
	if (!plan->parked)
		return true;

	struct regs saved = as_returned(arch, plan->saved);
	uint64_t sp = saved.value[arch->sp];

	saved.value[REG_PC] &= ~target->not_code;
	add_detour(out, &plan->real_top,
		   marker_regs(target, MARKER_BRIDGE, sp));
	out->list[out->count++] = (struct detour){
		.sp = sp,
		.pc = gdb_marker_pc(target, MARKER_BRIDGE),
		.cfa = sp,
		.function = gdb_marker_start(target, MARKER_BRIDGE),
		.caller = saved,
	};
	return true;
}

static bool remember_level(struct error *err)
{
	static const char label[] = "Stack level ";
	AUTO_TEXT struct text info = { 0 };

	if (!gdb_capture(&info, err, "info frame"))
		return err->kind != ERROR_INTERRUPTED;
	if (string_starts(text_string(&info), label))
		current.level = strtoul(info.data + strlen(label), NULL, 10);
	return true;
}

/* Thread-local variables, errno among them, are then the coroutine's too. */
static bool select_thread(int tid, struct error *err)
{
	CLEANUP(gdb_threads_fini) struct gdb_threads threads = { 0 };

	if (!gdb_threads_init(&threads, err))
		return false;

	int number = threads.list.count == 1
			     ? threads.selected
			     : gdb_threads_number(&threads, tid);

	if (!number)
		return error_set(err, "GDB does not know OS thread %d", tid);
	if (number == threads.selected)
		return true;
	current.thread = threads.selected;
	return go_to_thread(number, err);
}

/* GDB ends a backtrace at main, even where that is frame #0. */
static bool look_past_main(const struct switch_plan *plan, struct error *err)
{
	uint64_t already;

	if (!plan->parked || !site_is_in(plan->real_top.site, "main"))
		return true;
	if (!gdb_evaluate("$_gdb_setting(\"backtrace past-main\")", &already,
			  err))
		return false;
	current.past_main = !already;
	return gdb_execute(err, "set backtrace past-main on");
}

static bool enter(struct target *target, const struct switch_plan *plan,
		  size_t *level, struct error *err)
{
	struct detours detours;

	if (gdb_hooks_held())
		return error_set(err, "a hook called st_bt during a switch");
	gdb_hooks_hold();

	bool ok = remember_level(err) &&
		  plan_detours(target, plan, &detours, err) &&
		  gdb_detours_prepare(target->arch, err) &&
		  gdb_hooks_install(err) && gdb_markers_load(target, err) &&
		  select_thread(plan->tid, err) && look_past_main(plan, err) &&
		  gdb_detours_set(&detours, err) &&
		  gdb_frames_init(&current.frames, target, plan, err) &&
		  go_to_frame(current.frames.first, err);

	if (ok) {
		current.coroutine = plan->coroutine;
		*level = current.frames.first;
	} else {
		struct error later;

		undo(true, &later);
	}
	gdb_hooks_resume();
	return ok;
}

static bool print_frames(const struct frame_request *request,
			 struct text *capture, struct error *err)
{
	/* The user's hook-backtrace could end the switch under our feet. */
	gdb_hooks_hold();

	bool ok = gdb_frames_print(&current.frames, request, capture, err);

	gdb_hooks_resume();
	return ok;
}

static const char *hazard(const struct target *target)
{
	if (target->kind == TARGET_CORE || !gdb_mi_is_listening())
		return NULL;
	return "an IDE's step, finish and return run none of GDB's hooks, and "
	       "could move the live thread onto its stack; `st_bt COROUTINE "
	       "full` shows its locals, and on a core the switch stays";
}

const struct debugger gdb_debugger = {
	.evaluate = gdb_evaluate,
	.switched = switched,
	.enter = enter,
	.print_frames = print_frames,
	.leave = leave,
	.hazard = hazard,
};
