#include "coro/st/running.h"

#include "base/interrupt.h"
#include "coro/backtrace.h"
#include "coro/st/structs.h"

enum {
	/* The most stack that the scheduler uses below a saved context. */
	SWITCH_DEPTH_MAX = 4096,
	/* Addresses this close may be on the same OS thread's stack. */
	SAME_STACK_MAX = 1 << 22,
};

/* Without _st_this_thread, the state tells, except during a switch. */
static struct coro *find_current(struct snapshot *snapshot,
				 const struct scheduler *scheduler)
{
	snapshot_each_of (coro, snapshot, scheduler)
		if (scheduler->current ? coro->address == scheduler->current
				       : coro->state == CORO_RUNNING)
			return coro;
	return NULL;
}

/* The frames may continue past the coroutine's entry, and are then junk. */
static bool unwind_thread(struct snapshot *snapshot,
			  const struct os_thread *thread, struct error *err)
{
	return interrupt_check(err) &&
	       (snapshot_unwind_thread(snapshot, thread, &snapshot->trace) ||
		error_no_memory(err));
}

/* Some address on the stack of the thread that called st_init, or 0. */
static uint64_t home_stack_hint(struct snapshot *snapshot,
				const struct scheduler *scheduler)
{
	const struct runtime *runtime = &snapshot->runtime;
	struct coro idle = { .address = scheduler->idle };
	struct regs saved;

	snapshot_each_of (coro, snapshot, scheduler)
		if (coro->kind == CORO_MAIN && coro->sp)
			return coro->sp;

	/* Nothing has yielded yet, so idle has its creator's registers. */
	if (coro_read_context(runtime, &idle, &saved))
		return saved.value[runtime->target->arch->fp];
	return 0;
}

/* How far the unwound thread is from the stacks of SCHEDULER. */
static uint64_t distance_from(struct snapshot *snapshot,
			      const struct scheduler *scheduler, uint64_t hint)
{
	const struct coro *current = find_current(snapshot, scheduler);
	struct coro_stack stack = { 0 };
	uint64_t least = UINT64_MAX;

	/* After an overflow, only its outer frames are on its stack. */
	if (current)
		coro_read_stack(&snapshot->runtime, current, &stack);
	array_each (frame, &snapshot->trace.frames)
		if (stack_holds(&stack.bounds, frame->sp))
			return 0;

	/* A signal handler may be on another stack than what it interrupted. */
	array_each (frame, &snapshot->trace.frames) {
		if (!frame->site->exact)
			continue;

		const struct coro *coro = snapshot_coro_at(snapshot, frame->sp);
		uint64_t distance =
			hint > frame->sp ? hint - frame->sp : frame->sp - hint;

		if (coro)
			return snapshot_scheduler(snapshot, coro) == scheduler
				       ? 0
				       : UINT64_MAX;
		if (distance < least)
			least = distance + 1;
	}
	return least;
}

/* In a process that is not stopped, a thread on a CPU shows no registers. */
static const struct os_thread *only_running_thread(const struct target *target)
{
	const struct os_thread *found = NULL;
	size_t count = 0;

	array_each (thread, &target->threads)
		if (!regs_has(&thread->regs, REG_PC) && !count++)
			found = thread;
	return count == 1 ? found : NULL;
}

static bool find_thread(struct snapshot *snapshot, struct scheduler *scheduler,
			struct error *err)
{
	struct target *target = snapshot->runtime.target;
	uint64_t hint = home_stack_hint(snapshot, scheduler);
	uint64_t least = SAME_STACK_MAX;

	if (target->threads.count == 1 && !target->threads_lost &&
	    snapshot->runtime.schedulers.count == 1) {
		scheduler->thread = &target->threads.items[0];
		return true;
	}
	array_each (thread, &target->threads) {
		if (!unwind_thread(snapshot, thread, err))
			return false;

		uint64_t distance = distance_from(snapshot, scheduler, hint);

		if (distance < least) {
			least = distance;
			scheduler->thread = thread;
			scheduler->mid_change_known = false;
		}
		if (!least)
			break;
	}
	if (!scheduler->thread && target->running_while_read)
		scheduler->thread = only_running_thread(target);
	return true;
}

/* A coroutine leaves the list before it switches away for the last time. */
static bool is_exiting(const struct trace *trace)
{
	bool in_exit = false;

	/* In the switch we cannot unwind, but only an exit saves no context. */
	if (trace->frames.count && site_is_in(trace->frames.items[0].site,
					      coro_functions[FUNCTION_SWITCH]))
		return true;
	array_each (frame, &trace->frames) {
		if (in_exit &&
		    (site_is_in(frame->site, coro_functions[FUNCTION_ENTRY]) ||
		     site_is_in(frame->site, coro_functions[FUNCTION_CREATE])))
			return true;
		in_exit |=
			site_is_in(frame->site, coro_functions[FUNCTION_EXIT]);
	}
	return false;
}

/* The coroutine that has saved its context and whose stack FRAME is on. */
static struct coro *find_leaving(struct snapshot *snapshot,
				 const struct scheduler *scheduler,
				 const struct frame *frame)
{
	const char *function = frame->site->symbol.name;

	/* Elsewhere, an sp on another's stack is an overflow into it. */
	if (function && !runtime_owns_function(function))
		return NULL;
	snapshot_each_of (coro, snapshot, scheduler)
		if (coro->sp - frame->sp < SWITCH_DEPTH_MAX)
			return coro;
	return NULL;
}

/* Whether the thread can be on the stack that has SP, if that is known. */
static bool is_near(const struct trace *trace, uint64_t sp)
{
	array_each (frame, &trace->frames)
		if (frame->site->exact &&
		    sp - frame->sp + SAME_STACK_MAX < 4UL * SAME_STACK_MAX)
			return true;
	return !sp;
}

/*
 * _st_this_thread names the next coroutine a few instructions before sp moves
 * to its stack, so sp has the last word.
 */
static struct coro *find_on_cpu(struct snapshot *snapshot,
				const struct scheduler *scheduler)
{
	struct coro *current = find_current(snapshot, scheduler);
	struct coro_stack stack = { 0 };

	if (current)
		coro_read_stack(&snapshot->runtime, current, &stack);
	array_each (frame, &snapshot->trace.frames) {
		if (!frame->site->exact)
			continue;
		if (stack_holds(&stack.bounds, frame->sp))
			return current;

		struct coro *leaving = find_leaving(snapshot, scheduler, frame);

		if (!leaving && !current && !scheduler->current)
			leaving = snapshot_coro_at(snapshot, frame->sp);
		if (leaving)
			return leaving;
	}
	if (is_exiting(&snapshot->trace))
		return NULL;
	if (current || scheduler->current)
		return current;

	/* A main coroutine may have set its state and not yet have yielded. */
	snapshot_each_of (coro, snapshot, scheduler)
		if (coro->kind == CORO_MAIN &&
		    is_near(&snapshot->trace, coro->sp) &&
		    !snapshot->runtime.damaged)
			return coro;
	return NULL;
}

/* Without a guard page, it has written over whatever lies below its stack. */
static void check_overflow(struct snapshot *snapshot,
			   const struct coro *running)
{
	struct coro_stack stack;
	bool below = false;

	if (!coro_read_stack(&snapshot->runtime, running, &stack))
		return;
	array_each (frame, &snapshot->trace.frames) {
		if (stack_holds(&stack.bounds, frame->sp)) {
			if (below)
				runtime_warn_damage(
					&snapshot->runtime,
					"coroutine %#" PRIx64
					" has overflowed its stack, and may have destroyed others",
					running->address);
			return;
		}
		below = !frame->site->rules.signal_frame &&
			frame->sp < stack.bounds.low;
	}
}

static bool mark_running(struct snapshot *snapshot, struct scheduler *scheduler,
			 struct error *err)
{
	struct target *target = snapshot->runtime.target;
	struct coro *running = NULL;
	uint64_t state;

	/* A coroutine's struct lies on its own stack. */
	scheduler->current_is_unmapped =
		scheduler->current && !target->running_while_read &&
		!target->truncated &&
		!target_read_uint(target, scheduler->current, 4, &state);
	if (scheduler->thread && regs_has(&scheduler->thread->regs, REG_PC)) {
		if (!unwind_thread(snapshot, scheduler->thread, err))
			return false;
		running = find_on_cpu(snapshot, scheduler);
		if (running)
			check_overflow(snapshot, running);
	} else {
		runtime_warn_damage(
			&snapshot->runtime,
			"the %s of a scheduler %s not found, so its "
			"running coroutine has no frames",
			scheduler->thread ? "registers" : "OS thread",
			scheduler->thread ? "were" : "was");
		running = find_current(snapshot, scheduler);
	}

	/* The scheduler marks its choice as running before it resumes it. */
	snapshot_each_of (coro, snapshot, scheduler)
		if (coro->state == CORO_RUNNING)
			coro->state = CORO_RUNNABLE;
	if (!running)
		return true;
	running->state = CORO_RUNNING;
	running->on_cpu = true;
	running->has_timeout = false;
	return !(snapshot->detail & SNAPSHOT_STACKS) ||
	       backtrace_take(snapshot, running, err);
}

bool running_find(struct snapshot *snapshot, struct error *err)
{
	array_each (scheduler, &snapshot->runtime.schedulers)
		if ((!scheduler->thread &&
		     !find_thread(snapshot, scheduler, err)) ||
		    !mark_running(snapshot, scheduler, err))
			return false;

	/* An index that was made above did not know who is on the CPU. */
	address_index_fini(&snapshot->index);
	return true;
}
