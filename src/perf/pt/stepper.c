#include "perf/pt/stepper.h"

#include "config.h"

#if defined(HAVE_LIBIPT) && defined(__x86_64__)
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "perf/pt/encoder.h"
#include "perf/pt/tracee.h"
#include "perf/window/owners.h"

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

	struct symbol switcher;
	unsigned context_at;
	uint64_t switches;
	const char *why_early;
	bool yielded;
};

static bool read_regs(struct stepper *stepper)
{
	return ptrace(PTRACE_GETREGS, stepper->tracee.tid, NULL,
		      &stepper->regs) == 0;
}

/* Then a step runs that system call again, and not what is at the pc. */
static bool is_restarting(const struct user_regs_struct *regs)
{
	return (long long)regs->orig_rax >= 0 && -regs->rax >= ERESTART_FIRST &&
	       -regs->rax <= ERESTART_LAST;
}

static const char *why_not_call(uint64_t number)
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

/* From memory, where a breakpoint would show. Code may end at any byte. */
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
	return pc - stepper->switcher.address < stepper->switcher.size;
}

/* BRANCH has run, from the registers BEFORE. */
static void note(struct stepper *stepper, const struct user_regs_struct *before,
		 struct branch branch)
{
	struct encoder *encoder = &stepper->encoder;
	uint64_t pc = before->rip;
	uint64_t next = stepper->regs.rip;

	/* Were it to pop our flag later, it would die of a trap. */
	if (branch.pushes_flags)
		ptrace(PTRACE_POKEDATA, stepper->tracee.tid, stepper->regs.rsp,
		       top_of_stack(stepper) & ~(uint64_t)TRAP_FLAG);

	/* The kernel or the CPU has aborted a transaction. */
	if (branch.kind == BRANCH_NONE && next - pc >= BRANCH_BYTES)
		return;
	encoder_add(encoder, pc, branch, next,
		    branch.kind == BRANCH_CALL ? top_of_stack(stepper) : 0);

	/* The switch keeps its argument, the next context, to the end. */
	if (is_in_switch(stepper, pc) && !is_in_switch(stepper, next) &&
	    !array_add(&stepper->stream->marks,
		       (struct switch_mark){
			       encoder_time(encoder), ++stepper->switches,
			       before->rdi - stepper->context_at }))
		stepper->stream->bytes.failed = true;
}

static bool write_regs(struct stepper *stepper)
{
	stepper->regs.eflags &= ~(uint64_t)TRAP_FLAG;
	return ptrace(PTRACE_SETREGS, stepper->tracee.tid, NULL,
		      &stepper->regs) == 0;
}

/* After a step over popf, the kernel leaves its trap flag to the program. */
static enum tracee_outcome emulate_popf(struct stepper *stepper)
{
	stepper->regs.eflags = top_of_stack(stepper);
	stepper->regs.rsp += sizeof(uint64_t);
	stepper->regs.rip++;
	return write_regs(stepper) ? TRACEE_STEPPED : TRACEE_YIELDED;
}

/* False once there must be no more. */
static bool step(struct stepper *stepper)
{
	struct user_regs_struct before = stepper->regs;
	struct branch branch = classify(stepper, before.rip);
	bool runs_it = !is_restarting(&before);

	if (runs_it && tracee_is_settled(&stepper->tracee)) {
		if (branch.kind == BRANCH_TRAP)
			stepper->why_early =
				"it has come to a breakpoint or a trap";
		if (branch.kind == BRANCH_SYSTEM_CALL)
			stepper->why_early = why_not_call(before.rax);
		if (stepper->why_early)
			return false;
	}

	enum tracee_outcome outcome = runs_it && branch.pops_flags
					      ? emulate_popf(stepper)
					      : tracee_step(&stepper->tracee);

	stepper->yielded = outcome == TRACEE_YIELDED || !read_regs(stepper);

	/* A string instruction stops after each round. */
	if (!stepper->yielded && outcome == TRACEE_STEPPED && runs_it &&
	    stepper->regs.rip != before.rip)
		note(stepper, &before, branch);
	return !stepper->yielded && outcome != TRACEE_HALTED;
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

/* Within a switch, the scheduler already names the next coroutine. */
static bool mark_beginning(struct stepper *stepper, struct snapshot *snapshot)
{
	CLEANUP(owners_fini) struct owners owners;

	if (!owners_init(&owners, snapshot))
		return false;

	const struct owner *owner = owners_find(&owners, stepper->regs.rsp, 1);

	return array_add(
		&stepper->stream->marks,
		(struct switch_mark){ .coroutine = owner ? owner->coro->address
							 : 0 });
}

/* Let the debugger see the signal that stepping has met. */
static bool hand_over(struct stepper *stepper, struct session *session,
		      struct error *err)
{
	struct runner *runner = &session->runner;

	stepper->why_early = "a signal stopped the program";
	if (!runner_run(runner, 0, (struct stop_timer){ .after_ns = SECOND },
			err))
		return false;
	if (runner->stop >= STOP_INTERRUPT)
		runner_keep(runner);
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
		.context_at = plan->runtime.context_at,
	};

	module_symbol_at(target_module_at(target, plan->runtime.switch_at),
			 plan->runtime.switch_at, &stepper.switcher);
	if (!read_regs(&stepper))
		return error_set(err, "cannot read the registers: %m");
	if (!stepper.stream ||
	    !mark_beginning(&stepper, session->before.snapshot) ||
	    !encoder_init(&stepper.encoder, terms, &stepper.stream->bytes))
		return error_no_memory(err);
	step_through(&stepper);
	encoder_fini(&stepper.encoder);
	session->runner.exited = !read_regs(&stepper);
	if (session->runner.exited)
		stepper.why_early = "the program was killed; `detach` from it";
	else if (!session->control->forget_registers(err) ||
		 (stepper.yielded && !hand_over(&stepper, session, err)))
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
