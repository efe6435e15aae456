/* For a host that has no stub. */
#include "perf/inject/call_stub.h"

#if !defined(__x86_64__) && !defined(__aarch64__)
#include <errno.h>

const struct stub machine_stub = { 0 };

static bool fail(void)
{
	errno = ENOSYS;
	return false;
}

bool machine_where(int tid, struct machine_place *out)
{
	(void)tid, (void)out;
	return fail();
}

bool machine_save(int tid, struct machine_state *state,
		  struct stub_frame *frame, uint8_t *code, uint64_t address)
{
	(void)tid, (void)state, (void)frame, (void)code, (void)address;
	return fail();
}

bool machine_restore(int tid, const struct machine_state *state)
{
	(void)tid, (void)state;
	return fail();
}

bool machine_enter(int tid, uint64_t pc, uint64_t frame)
{
	(void)tid, (void)pc, (void)frame;
	return fail();
}
#endif
