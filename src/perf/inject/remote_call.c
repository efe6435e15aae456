#include "perf/inject/remote_call.h"

#include "base/clock.h"
#include "perf/collector/table.h"
#include "perf/inject/code_padding.h"
#include "perf/inject/safe_point.h"
#include "perf/inject/seccomp.h"
#include "perf/resume/write_memory.h"

enum {
	/* setuid sends this signal to every thread, and waits for each. */
	SIGNAL_SETXID = 33,
	ERRNO_MAX = 4095,
};

#define AT(member) offsetof(struct stub_frame, member)

static const uint64_t CALL_TIMEOUT_NS = 10 * SECOND;

static size_t stub_size(void)
{
	return call_stub.end - call_stub.code;
}

static uint64_t address_of(const struct remote_call *remote,
			   const uint8_t *label)
{
	return remote->code + (label - call_stub.code);
}

static bool read_frame(const struct remote_call *remote,
		       struct stub_frame *frame)
{
	return peek(remote->runner->memory, remote->frame, frame,
		    sizeof(*frame));
}

/*
 * Whether the stub has stopped at LABEL. The entry and the return of a system
 * call stop at the same pc, and only at the return can we replace the
 * registers. If the frame still has a function, the stub has not yet made that
 * call.
 */
static bool is_at(const struct remote_call *remote, const uint8_t *label)
{
	struct thread_position position;
	struct stub_frame frame;

	return stub_read_position(remote->tid, &position) &&
	       position.pc == address_of(remote, label) && !position.entering &&
	       read_frame(remote, &frame) && !frame.function;
}

/*
 * Run until the stub reaches LABEL. Ctrl-C and SIGSTOP do not end this, since
 * calls are short and unsafe to abandon. Each run counts for at most a second
 * of the timeout, because GDB itself may have been suspended.
 */
static bool run_to(struct remote_call *remote, const uint8_t *label,
		   struct error *err)
{
	struct runner *runner = remote->runner;
	uint64_t waited = 0;

	remote->paused = false;
	do {
		uint64_t began = clock_now();

		remote->timed_out = waited > CALL_TIMEOUT_NS;
		if (remote->timed_out)
			return error_set(err, "a call did not return");
		if (!runner_run(runner, 0,
				(struct stop_timer){ .after_ns = SECOND }, err))
			return false;
		if (runner->stop >= STOP_TRAP)
			return error_set(err, "the program %s during a call",
					 runner->exited ? "exited"
							: "got a signal");
		waited += MIN(clock_now() - began, SECOND);
	} while (!is_at(remote, label));
	remote->paused = label == call_stub.paused;
	return true;
}

/*
 * Move the thread back into the stub's loop, from a call that hangs or that has
 * crashed, for example on a heap that was already damaged. The program may
 * still survive. Do so only if the thread is on our scratch stack.
 */
static void abandon_call(struct remote_call *remote)
{
	struct runner *runner = remote->runner;
	bool crashed = runner->stop >= STOP_TRAP;
	struct thread_position position;
	struct stub_frame frame;

	if (!(crashed ? runner->tid == remote->tid : remote->timed_out) ||
	    !read_frame(remote, &frame) || frame.function ||
	    !stub_read_position(remote->tid, &position) || position.entering ||
	    position.sp - remote->scratch >= STUB_SCRATCH_SIZE)
		return;
	remote->paused =
		(!crashed || runner->control->drop_signal(IGNORE_ERROR)) &&
		stub_enter(remote->tid, address_of(remote, call_stub.paused),
			   remote->frame) &&
		runner->control->flush_caches(IGNORE_ERROR);
}

bool remote_call_run(struct remote_call *remote, struct call call,
		     uint64_t *result, struct error *err)
{
	int memory = remote->runner->memory;
	uint64_t result_at =
		call.gives_descriptor ? AT(descriptor) : AT(result);

	/* Write the function last: once it is there, the call will be made. */
	if (!poke(memory, remote->frame + AT(arguments), call.arguments,
		  sizeof(call.arguments), err) ||
	    !poke_word(memory, remote->frame + AT(result_at), result_at, err) ||
	    !poke_word(memory, remote->frame + AT(function), call.function,
		       err))
		return false;
	if (!run_to(remote, call_stub.paused, err)) {
		remote->broken = true;
		abandon_call(remote);
		return false;
	}
	return peek(memory, remote->frame + result_at, result,
		    sizeof(*result)) ||
	       error_set(err, "cannot read the result of a call");
}

/* No signal handler may run in the middle of dlopen, except after a crash. */
static uint64_t signals_to_block(void)
{
	static const int unblocked[] = { SIGSEGV, SIGBUS, SIGILL,	SIGFPE,
					 SIGTRAP, SIGSYS, SIGNAL_SETXID };
	uint64_t set = UINT64_MAX;

	for (size_t i = 0; i < COUNT_OF(unblocked); i++)
		set &= ~(UINT64_C(1) << (unblocked[i] - 1));
	return set;
}

/* Steps 2 and 3. The program is unaffected until stub_enter. */
static bool enter_stub(struct remote_call *remote, struct error *err)
{
	struct stub_frame frame = { .descriptor = UINT64_MAX,
				    .signals_to_block = signals_to_block() };
	uint8_t code[STUB_SIZE_MAX];
	int memory = remote->runner->memory;
	struct thread_position position;

	memcpy(code, call_stub.code, stub_size());
	if (!stub_read_position(remote->tid, &position) ||
	    !stub_save_regs(remote->tid, &remote->saved, &frame, code,
			    remote->code))
		return error_set(err, "cannot save the thread's registers: %m");
	remote->frame = (position.sp - STUB_RED_ZONE - sizeof(frame)) &
			-(uint64_t)STUB_FRAME_ALIGN;
	if (!peek(memory, remote->code, remote->padding, stub_size()))
		return error_set(err, "cannot read the program's code");
	return poke(memory, remote->code, code, stub_size(), err) &&
	       poke(memory, remote->frame, &frame, sizeof(frame), err) &&
	       (stub_enter(remote->tid, remote->code, remote->frame) ||
		error_set(err, "cannot set the registers: %m")) &&
	       remote->runner->control->flush_caches(err);
}

static bool find_scratch(struct remote_call *remote, struct error *err)
{
	struct stub_frame frame;

	if (!read_frame(remote, &frame) || -frame.scratch <= ERRNO_MAX)
		return error_set(err, "the program can map no more memory");
	remote->scratch = frame.scratch;
	return true;
}

bool remote_call_begin(struct remote_call *remote, struct runner *runner,
		       struct snapshot *snapshot, struct error *err)
{
	const struct target *target = snapshot->runtime.target;
	const struct run_control *control = runner->control;
	const long marker = MARKER_SYSCALL;

	*remote = (struct remote_call){ .runner = runner };
	if (target->arch != call_stub.arch)
		return error_set(
			err, "the helper needs an x86-64 or AArch64 program");
	remote->code = padding_find(target, stub_size());
	if (!remote->code)
		return error_set(err, "the program's code has no unused bytes "
				      "for the instructions that call dlopen");
	if (!control->may_call(err))
		return false;
	if (safe_point_reach(runner, snapshot, &remote->tid, err) &&
	    seccomp_check_thread(remote->tid, err) &&
	    control->catch_syscalls(NULL, 0, err) &&
	    runner_suspend_breakpoints(runner, true, err) &&
	    control->catch_syscalls(&marker, 1, err) &&
	    enter_stub(remote, err) && run_to(remote, call_stub.paused, err) &&
	    find_scratch(remote, err))
		return true;
	remote_call_end(remote, IGNORE_ERROR);
	return false;
}

/* Step 5. With no function in its frame, the stub leaves its loop. */
static bool leave_stub(struct remote_call *remote, struct error *err)
{
	return run_to(remote, call_stub.left, err) &&
	       (stub_restore_regs(remote->tid, &remote->saved) ||
		error_set(err, "cannot restore the registers: %m")) &&
	       remote->runner->control->flush_caches(err) &&
	       poke(remote->runner->memory, remote->code, remote->padding,
		    stub_size(), err);
}

/*
 * A stub that is not paused must stay. It finishes when the program next runs.
 */
bool remote_call_end(struct remote_call *remote, struct error *err)
{
	struct runner *runner = remote->runner;
	bool ok = !remote->paused || leave_stub(remote, err);

	if (runner->stop >= STOP_TRAP && !runner->kept_tid && !runner->exited)
		runner_keep_stop(runner);
	ok &= runner->control->catch_syscalls(NULL, 0, err);
	return runner_suspend_breakpoints(runner, false, err) && ok;
}
