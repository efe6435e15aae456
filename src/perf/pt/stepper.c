#include "perf/pt/stepper.h"

#include "config.h"

#if defined(HAVE_LIBIPT) && defined(__x86_64__)
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "perf/pt/encoder.h"
#include "perf/pt/tracee.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#ifndef SYS_clone3
#define SYS_clone3 435
#endif

enum {
	TRAP_FLAG = 0x100,
	ERESTART_FIRST = 512,
	ERESTART_LAST = 516,
};

struct stepper {
	struct target *target;
	const struct step_limits *limits;
	struct tracee tracee;
	struct encoder encoder;
	struct aux_stream *stream;
	struct user_regs_struct regs;

	struct symbol switch_function;
	unsigned context_at;
	uint64_t switches;
	const char *why_early;
	bool needs_debugger;
};

static bool read_regs(struct stepper *stepper)
{
	return ptrace(PTRACE_GETREGS, stepper->tracee.tid, NULL,
		      &stepper->regs) == 0;
}

/*
 * If so, the next step restarts a system call, and does not run the code at pc.
 */
static bool is_restarting(const struct user_regs_struct *regs)
{
	return (long long)regs->orig_rax >= 0 && -regs->rax >= ERESTART_FIRST &&
	       -regs->rax <= ERESTART_LAST;
}

static const char *why_not_step_syscall(uint64_t number)
{
	switch (number) {
	case SYS_clone:
	case SYS_clone3:
	case SYS_fork:
	case SYS_vfork:
		return "the program is about to start a thread or a process";
	case SYS_execve:
	case SYS_execveat:
		return "the process is about to start another program";
	case SYS_exit:
	case SYS_exit_group:
		return "the program is about to exit";
	default:
		return NULL;
	}
}

/*
 * Read the code from memory, not from the file, to see breakpoints. The mapping
 * may end at any byte.
 */
static struct branch classify(struct stepper *stepper, uint64_t pc)
{
	uint8_t code[BRANCH_BYTES] = { 0 };

	for (size_t size = sizeof(code);
	     size && !target_read(stepper->target, pc, code, size);)
		size--;
	return branch_classify(code);
}

static uint64_t top_of_stack(const struct stepper *stepper)
{
	return ptrace(PTRACE_PEEKDATA, stepper->tracee.tid, stepper->regs.rsp,
		      NULL);
}

static bool is_in_switch(const struct stepper *stepper, uint64_t pc)
{
	return pc - stepper->switch_function.address <
	       stepper->switch_function.size;
}

/* Record that BRANCH has run. BEFORE has the registers from before it. */
static void record_step(struct stepper *stepper,
			const struct user_regs_struct *before,
			struct branch branch)
{
	struct encoder *encoder = &stepper->encoder;
	uint64_t pc = before->rip;
	uint64_t next = stepper->regs.rip;

	/* If the program popped our trap flag later, SIGTRAP would kill it. */
	if (branch.pushes_flags)
		ptrace(PTRACE_POKEDATA, stepper->tracee.tid, stepper->regs.rsp,
		       top_of_stack(stepper) & ~(uint64_t)TRAP_FLAG);

	/* The kernel or the CPU has aborted a transaction. */
	if (branch.kind == BRANCH_NONE && next - pc >= BRANCH_BYTES)
		return;
	encoder_add(encoder, pc, branch, next,
		    branch.kind == BRANCH_CALL ? top_of_stack(stepper) : 0);

	/* rdi holds the next context until the switch function ends. */
	if (is_in_switch(stepper, pc) && !is_in_switch(stepper, next))
		no_memory_unless(array_add(
			&stepper->stream->marks,
			(struct switch_mark){
				encoder_time(encoder), ++stepper->switches,
				before->rdi - stepper->context_at }));
}

static bool write_regs(struct stepper *stepper)
{
	stepper->regs.eflags &= ~(uint64_t)TRAP_FLAG;
	return ptrace(PTRACE_SETREGS, stepper->tracee.tid, NULL,
		      &stepper->regs) == 0;
}

/* Emulate popf: after a real step over it, the trap flag would stay set. */
static enum tracee_outcome emulate_popf(struct stepper *stepper)
{
	stepper->regs.eflags = top_of_stack(stepper);
	stepper->regs.rsp += sizeof(uint64_t);
	stepper->regs.rip++;
	return write_regs(stepper) ? TRACEE_STEPPED : TRACEE_NEEDS_DEBUGGER;
}

/* Step one instruction. False if stepping must end. */
static bool step(struct stepper *stepper)
{
	struct user_regs_struct before = stepper->regs;
	struct branch branch = classify(stepper, before.rip);
	bool runs_instruction = !is_restarting(&before);

	if (runs_instruction && tracee_is_settled(&stepper->tracee)) {
		if (branch.kind == BRANCH_TRAP)
			stepper->why_early =
				"the program reached a breakpoint or a trap";
		if (branch.kind == BRANCH_SYSTEM_CALL)
			stepper->why_early = why_not_step_syscall(before.rax);
		if (stepper->why_early)
			return false;
	}

	enum tracee_outcome outcome = runs_instruction && branch.pops_flags
					      ? emulate_popf(stepper)
					      : tracee_step(&stepper->tracee);

	stepper->needs_debugger =
		outcome == TRACEE_NEEDS_DEBUGGER || !read_regs(stepper);

	/* An instruction with a rep prefix stops after each repetition. */
	if (!stepper->needs_debugger && outcome == TRACEE_STEPPED &&
	    runs_instruction && stepper->regs.rip != before.rip)
		record_step(stepper, &before, branch);
	return !stepper->needs_debugger && outcome != TRACEE_HALTED;
}

static bool has_enough(const struct stepper *stepper)
{
	const struct step_limits *limits = stepper->limits;

	return (limits->switches && stepper->switches >= limits->switches) ||
	       (limits->instructions &&
		stepper->encoder.instructions >= limits->instructions);
}

static void step_through(struct stepper *stepper)
{
	const struct step_limits *limits = stepper->limits;
	struct progress progress = progress_start("Stepping");
	struct tracee *tracee = &stepper->tracee;
	uint64_t now = progress.started;

	tracee->deadline = now + limits->duration_ns;
	tracee_begin(tracee);
	while ((!tracee_is_settled(tracee) ||
		(!has_enough(stepper) && now < tracee->deadline &&
		 !interrupt_pending)) &&
	       step(stepper)) {
		now = clock_now();
		progress_show(&progress, now - progress.started,
			      limits->duration_ns);
	}
	if (stepper->regs.eflags & TRAP_FLAG)
		write_regs(stepper);
	tracee_end(tracee);
	progress_fini(&progress);
	if (interrupt_pending)
		stepper->why_early = "Ctrl-C";
	interrupt_pending = false;
}

static int choose_thread(const struct target *target, const struct plan *plan)
{
	for (size_t i = 0; i < plan->runtime.scheduler_count; i++)
		if (plan->runtime.schedulers[i] == target->selected_tid)
			return target->selected_tid;
	return plan->runtime.schedulers[0];
}

/*
 * Go by the stack pointer: inside a switch, the scheduler has already made the
 * next coroutine current.
 */
static bool mark_beginning(struct stepper *stepper, struct snapshot *snapshot)
{
	const struct coro_extent *owner =
		snapshot_stack_owner(snapshot, stepper->regs.rsp, 1);

	return array_add(
		&stepper->stream->marks,
		(struct switch_mark){ .coroutine = owner ? owner->coro->address
							 : 0 });
}

/* Let the debugger see the signal that arrived while we were stepping. */
static bool hand_over(struct stepper *stepper, struct session *session,
		      struct error *err)
{
	struct runner *runner = &session->runner;

	stepper->why_early = "a signal stopped the program";
	if (!runner_run(runner, 0, (struct stop_timer){ .after_ns = SECOND },
			err))
		return false;
	if (runner->stop >= STOP_INTERRUPT)
		runner_keep_stop(runner);
	return true;
}

bool stepper_run(struct session *session, const struct plan *plan,
		 const struct pt_terms *terms, const struct step_limits *limits,
		 struct capture *capture, struct error *err)
{
	struct target *target = session->before.target;
	int tid = choose_thread(target, plan);
	struct stepper stepper = {
		.target = target,
		.limits = limits,
		.tracee = { .pid = target->pid, .tid = tid },
		.stream = aux_streams_add(&capture->streams, tid),
		.context_at = plan->runtime.layout.context_at,
	};

	module_symbol_at(target_module_at(target, plan->runtime.switch_at),
			 plan->runtime.switch_at, &stepper.switch_function);
	if (!read_regs(&stepper))
		return error_set(err, "cannot read the registers: %m");
	if (!stepper.stream ||
	    !mark_beginning(&stepper, session->before.snapshot))
		return error_no_memory(err);
	if (!encoder_init(&stepper.encoder, terms, &stepper.stream->bytes, err))
		return false;
	step_through(&stepper);
	encoder_fini(&stepper.encoder);
	session->runner.exited = !read_regs(&stepper);
	if (session->runner.exited)
		stepper.why_early = "the program was killed; `detach` from it";
	else if (!session->control->flush_caches(err) ||
		 (stepper.needs_debugger && !hand_over(&stepper, session, err)))
		return false;
	if (!stepper.why_early && !has_enough(&stepper) &&
	    (limits->switches || limits->instructions))
		stepper.why_early = "its time ran out; see --duration";
	if (stepper.why_early)
		warnings_add(session->warnings, "the trace ended early: %s",
			     stepper.why_early);
	return !stepper.stream->bytes.failed || error_no_memory(err);
}
#else
bool stepper_run(struct session *session, const struct plan *plan,
		 const struct pt_terms *terms, const struct step_limits *limits,
		 struct capture *capture, struct error *err)
{
	(void)session, (void)plan, (void)terms, (void)limits, (void)capture;
	return error_set(err, "stepping needs an x86-64 build with libipt");
}
#endif
