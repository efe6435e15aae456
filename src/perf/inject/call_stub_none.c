/*
 * For CPUs with no stub. remote_call_begin fails before it calls any of this.
 */
#include "perf/inject/call_stub.h"

#if !defined(__x86_64__) && !defined(__aarch64__)
const struct stub call_stub = { 0 };

bool stub_read_position(int tid, struct thread_position *out)
{
	(void)tid, (void)out;
	return false;
}

bool stub_save_regs(int tid, struct ptrace_regs *state,
		    struct stub_frame *frame, uint8_t *code, uint64_t address)
{
	(void)tid, (void)state, (void)frame, (void)code, (void)address;
	return false;
}

bool stub_restore_regs(int tid, const struct ptrace_regs *state)
{
	(void)tid, (void)state;
	return false;
}

bool stub_enter(int tid, uint64_t pc, uint64_t frame)
{
	(void)tid, (void)pc, (void)frame;
	return false;
}
#endif
