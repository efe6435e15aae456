#include "perf/inject/remote_call.h"

#include "base/clock.h"
#include "base/util.h"
#include "perf/collector/table.h"
#include "perf/inject/code_padding.h"
#include "perf/inject/safe_point.h"
#include "perf/inject/seccomp.h"
#include "perf/resume/write_memory.h"

#include <signal.h>
#include <sys/param.h>

enum {
	/* glibc's, with which setuid reaches each thread, and waits for it. */
	SIGNAL_SETXID = 33,
	ERRNO_MAX = 4095,
};

#define AT(member) offsetof(struct stub_frame, member)

static const uint64_t PATIENCE_NS = 10 * SECOND;

static size_t stub_size(void)
{
	return machine_stub.end - machine_stub.code;
}

static uint64_t address_of(const struct remote_call *caller,
			   const uint8_t *label)
{
	return caller->code + (label - machine_stub.code);
}

static bool read_frame(const struct remote_call *caller,
		       struct stub_frame *frame)
{
	return peek(caller->runner->memory, caller->frame, frame,
		    sizeof(*frame));
}

/*
 * The way out of a system call is the later of two stops at one pc. Only there
 * may the registers be replaced.
 */
static bool is_at(const struct remote_call *caller, const uint8_t *label)
{
	struct machine_place place;
	struct stub_frame frame;

	return machine_where(caller->tid, &place) &&
	       place.pc == address_of(caller, label) && !place.entering &&
	       read_frame(caller, &frame) && !frame.function;
}

/*
 * Ctrl-C and SIGSTOP wait: the calls take only a moment. A run counts for at
 * most its alarm's time, since GDB itself may have been suspended.
 */
static bool run_to(struct remote_call *caller, const uint8_t *label,
		   struct error *err)
{
	struct runner *runner = caller->runner;
	uint64_t waited = 0;

	caller->paused = false;
	do {
		uint64_t began = clock_now();

		caller->hangs = waited > PATIENCE_NS;
		if (caller->hangs)
			return error_set(err, "a call did not return");
		if (!runner_run(runner, 0,
				(struct stop_timer){ .after_ns = SECOND }, err))
			return false;
		if (runner->stop >= STOP_TRAP)
			return error_set(err, "the program %s during a call",
					 runner->exited ? "exited"
							: "got a signal");
		waited += MIN(clock_now() - began, SECOND);
	} while (!is_at(caller, label));
	caller->paused = label == machine_stub.paused;
	return true;
}

/*
 * Take the thread out of a call that hangs, or that has crashed, as on a heap
 * that was already damaged. The program may yet live.
 */
static void abandon_call(struct remote_call *caller)
{
	struct runner *runner = caller->runner;
	bool crashed = runner->stop >= STOP_TRAP;
	struct machine_place place;
	struct stub_frame frame;
	struct error ignored;

	if (!(crashed ? runner->tid == caller->tid : caller->hangs) ||
	    !read_frame(caller, &frame) || frame.function ||
	    !machine_where(caller->tid, &place) || place.entering ||
	    place.sp - caller->scratch >= STUB_SCRATCH_SIZE)
		return;
	caller->paused = (!crashed || runner->control->drop_signal(&ignored)) &&
			 machine_enter(caller->tid,
				       address_of(caller, machine_stub.paused),
				       caller->frame) &&
			 runner->control->forget_registers(&ignored);
}

bool remote_call_call(struct remote_call *caller, struct call call,
		      uint64_t *result, struct error *err)
{
	int memory = caller->runner->memory;
	uint64_t result_at =
		call.gives_descriptor ? AT(descriptor) : AT(result);

	/* The function comes last: once it is there, the call will be made. */
	if (!poke(memory, caller->frame + AT(arguments), call.arguments,
		  sizeof(call.arguments), err) ||
	    !poke_word(memory, caller->frame + AT(result_at), result_at, err) ||
	    !poke_word(memory, caller->frame + AT(function), call.function,
		       err))
		return false;
	if (!run_to(caller, machine_stub.paused, err)) {
		caller->broken = true;
		abandon_call(caller);
		return false;
	}
	return peek(memory, caller->frame + result_at, result,
		    sizeof(*result)) ||
	       error_set(err, "cannot read the result of a call");
}

/* A handler must not run in the middle of dlopen, but that of a crash may. */
static uint64_t signals_to_block(void)
{
	static const int spared[] = { SIGSEGV, SIGBUS, SIGILL,	     SIGFPE,
				      SIGTRAP, SIGSYS, SIGNAL_SETXID };
	uint64_t set = UINT64_MAX;

	for (size_t i = 0; i < COUNT_OF(spared); i++)
		set &= ~(UINT64_C(1) << (spared[i] - 1));
	return set;
}

/* Until the last step, which is one system call, the program is as it was. */
static bool enter_stub(struct remote_call *caller, struct error *err)
{
	struct stub_frame frame = { .descriptor = UINT64_MAX,
				    .signals_to_block = signals_to_block() };
	uint8_t code[STUB_SIZE_MAX];
	int memory = caller->runner->memory;
	struct machine_place place;

	memcpy(code, machine_stub.code, stub_size());
	if (!machine_where(caller->tid, &place) ||
	    !machine_save(caller->tid, &caller->saved, &frame, code,
			  caller->code))
		return error_set(err, "cannot note the thread's way back: %m");
	caller->frame = (place.sp - STUB_RED_ZONE - sizeof(frame)) &
			-(uint64_t)STUB_FRAME_ALIGN;
	if (!peek(memory, caller->code, caller->padding, stub_size()))
		return error_set(err, "cannot read the program's code");
	return poke(memory, caller->code, code, stub_size(), err) &&
	       poke(memory, caller->frame, &frame, sizeof(frame), err) &&
	       (machine_enter(caller->tid, caller->code, caller->frame) ||
		error_set(err, "cannot set the registers: %m")) &&
	       caller->runner->control->forget_registers(err);
}

static bool find_scratch(struct remote_call *caller, struct error *err)
{
	struct stub_frame frame;

	if (!read_frame(caller, &frame) || -frame.scratch <= ERRNO_MAX)
		return error_set(err, "the program can map no more memory");
	caller->scratch = frame.scratch;
	return true;
}

bool remote_call_begin(struct remote_call *caller, struct runner *runner,
		       struct snapshot *snapshot, struct error *err)
{
	const struct target *target = snapshot->runtime.target;
	const struct run_control *control = runner->control;
	const long marker = MARKER_SYSCALL;
	struct error later;

	*caller = (struct remote_call){ .runner = runner };
	if (target->arch != machine_stub.arch)
		return error_set(
			err, "the helper needs an x86-64 or AArch64 program");
	caller->code = padding_find(target, stub_size());
	if (!caller->code)
		return error_set(err, "the program's code has no unused bytes "
				      "for the instructions that call dlopen");
	if (!control->may_call(err))
		return false;
	if (safe_point_reach(runner, snapshot, &caller->tid, err) &&
	    seccomp_check_thread(caller->tid, err) &&
	    control->catch_syscalls(NULL, 0, err) &&
	    runner_mute(runner, true, err) &&
	    control->catch_syscalls(&marker, 1, err) &&
	    enter_stub(caller, err) &&
	    run_to(caller, machine_stub.paused, err) &&
	    find_scratch(caller, err))
		return true;
	remote_call_end(caller, &later);
	return false;
}

/* Stop at the very place where it was, and leave no trace. */
static bool leave_stub(struct remote_call *caller, struct error *err)
{
	return run_to(caller, machine_stub.left, err) &&
	       (machine_restore(caller->tid, &caller->saved) ||
		error_set(err, "cannot restore the registers: %m")) &&
	       caller->runner->control->forget_registers(err) &&
	       poke(caller->runner->memory, caller->code, caller->padding,
		    stub_size(), err);
}

/* A stub that is not paused ends by itself, when the program next runs. */
bool remote_call_end(struct remote_call *caller, struct error *err)
{
	struct runner *runner = caller->runner;
	bool ok = !caller->paused || leave_stub(caller, err);

	if (runner->stop >= STOP_TRAP && !runner->kept_tid && !runner->exited)
		runner_keep(runner);
	ok &= runner->control->catch_syscalls(NULL, 0, err);
	return runner_mute(runner, false, err) && ok;
}
