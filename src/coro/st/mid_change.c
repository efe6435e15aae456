#include "coro/st/mid_change.h"

/* Whether SITE may be in State Threads. LTO can inline it into the program. */
static bool may_be_runtimes(const struct runtime *runtime, struct site *site)
{
	if (!site->module ||
	    (runtime->module && site->module != runtime->module))
		return false;
	if (!site->symbol.name || runtime_owns_function(site->symbol.name))
		return true;

	const struct source_places *places =
		site->exact ? site_places(site) : NULL;

	return places && runtime_owns_function(places->list.items[0].function);
}

static bool waits_for_events(const char *function)
{
	return function && !strstr(function, "epoll_ctl") &&
	       (strstr(function, "poll") || strstr(function, "select"));
}

/*
 * Whether the queues are consistent while State Threads, at CALLER, calls
 * CALLEE.
 */
static bool is_orderly_call(const struct site *caller,
			    const struct site *callee)
{
	const char *name = caller->symbol.name;

	if (string_starts_any(name, "_st_thread_main", "st_read", "st_write",
			      "st_recv", "st_send", "st_accept", "st_connect",
			      "st_netfd_", "st_open"))
		return true;

	/* A start function, where _st_thread_main is inlined or has no name. */
	if ((!name || site_is_in(caller, "st_thread_create")) &&
	    callee->module && callee->module->is_program)
		return true;
	return waits_for_events(callee->symbol.name);
}

/*
 * Judge the innermost frame of State Threads, and again below each signal
 * frame.
 */
static bool frames_are_mid_change(const struct runtime *runtime,
				  const struct trace *trace)
{
	bool judged = false;

	array_each (frame, &trace->frames) {
		judged &= !frame->site->exact;
		if (judged || !may_be_runtimes(runtime, frame->site))
			continue;
		if (frame->site->exact ||
		    !is_orderly_call(frame->site, frame[-1].site))
			return true;
		judged = true;
	}
	return false;
}

static bool thread_is_mid_change(struct snapshot *snapshot,
				 const struct os_thread *thread)
{
	CLEANUP(trace_fini) struct trace trace = { 0 };

	return !regs_has(&thread->regs, REG_PC) ||
	       !snapshot_unwind_thread(snapshot, thread, &trace) ||
	       frames_are_mid_change(&snapshot->runtime, &trace);
}

static bool find(struct snapshot *snapshot, const struct scheduler *scheduler)
{
	const struct target *target = snapshot->runtime.target;

	if (target->running_while_read)
		return true;
	if (scheduler->thread)
		return thread_is_mid_change(snapshot, scheduler->thread);
	array_each (thread, &target->threads)
		if (target_thread_is_real(target, thread) &&
		    thread_is_mid_change(snapshot, thread))
			return true;
	return false;
}

bool scheduler_is_mid_change(struct snapshot *snapshot,
			     struct scheduler *scheduler)
{
	if (!scheduler->mid_change_known)
		scheduler->mid_change = find(snapshot, scheduler);
	scheduler->mid_change_known = true;
	return scheduler->mid_change;
}
