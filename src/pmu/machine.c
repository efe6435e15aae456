#include "pmu/machine.h"

#include "base/util.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#ifdef __x86_64__
#include <sys/user.h>

enum {
	RED_ZONE = 128,
	DIRECTION_FLAG = 0x400,
	ERESTART_RESTARTBLOCK = 516,
};

const struct arch *const machine_arch = &arch_x86_64;

static const uintptr_t sets[] = { NT_PRSTATUS, NT_X86_XSTATE };

bool machine_where(int tid, struct machine_place *out)
{
	static const unsigned long long waits[] = {
		SYS_epoll_wait,	     SYS_epoll_pwait, SYS_poll,
		SYS_ppoll,	     SYS_select,      SYS_pselect6,
		SYS_restart_syscall,
	};
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs) != 0)
		return false;
	*out = (struct machine_place){ regs.rip, regs.rsp, regs.rax, false };

	/* At its entry, as with `catch syscall`, a call has yet to run. */
	for (size_t i = 0; i < COUNT_OF(waits); i++)
		out->waiting |= regs.orig_rax == waits[i] &&
				(long long)regs.rax != -ENOSYS;
	return true;
}

bool machine_save(int tid, struct machine_state *out)
{
	for (size_t i = 0; i < COUNT_OF(sets); i++) {
		struct iovec set = { out->sets[i].bytes, MACHINE_SET_MAX };

		if (ptrace(PTRACE_GETREGSET, tid, sets[i], &set) != 0)
			return false;
		out->sets[i].size = set.iov_len;
	}
	return true;
}

bool machine_restore(int tid, struct machine_state *state)
{
	struct user_regs_struct regs;
	struct iovec vector = { state->sets[1].bytes, state->sets[1].size };

	/* What the kernel kept for restarting it has been overwritten. */
	memcpy(&regs, state->sets[0].bytes, sizeof(regs));
	if ((long long)regs.orig_rax >= 0 &&
	    (long long)regs.rax == -ERESTART_RESTARTBLOCK)
		regs.rax = -EINTR;
	return ptrace(PTRACE_SETREGS, tid, NULL, &regs) == 0 &&
	       ptrace(PTRACE_SETREGSET, tid, sets[1], &vector) == 0;
}

bool machine_call(int tid, uint64_t function,
		  const uint64_t arguments[MACHINE_ARGUMENTS], uint64_t sp,
		  uint64_t return_to)
{
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs) != 0)
		return false;
	regs.rip = function;
	regs.rsp = ((sp - RED_ZONE) & -UINT64_C(16)) - sizeof(return_to);
	regs.rdi = arguments[0];
	regs.rsi = arguments[1];
	regs.rdx = arguments[2];
	regs.rcx = arguments[3];
	regs.r8 = arguments[4];
	regs.r9 = arguments[5];
	regs.rax = regs.rbp = 0;
	regs.orig_rax = -1; /* there is no system call to restart */
	regs.eflags &= ~DIRECTION_FLAG;
	return ptrace(PTRACE_POKEDATA, tid, regs.rsp, return_to) == 0 &&
	       ptrace(PTRACE_SETREGS, tid, NULL, &regs) == 0;
}
#else
const struct arch *const machine_arch = NULL;

bool machine_where(int tid, struct machine_place *out)
{
	(void)tid, (void)out;
	return !(errno = ENOSYS);
}

bool machine_save(int tid, struct machine_state *out)
{
	(void)tid, (void)out;
	return !(errno = ENOSYS);
}

bool machine_restore(int tid, struct machine_state *state)
{
	return machine_save(tid, state);
}

bool machine_call(int tid, uint64_t function,
		  const uint64_t arguments[MACHINE_ARGUMENTS], uint64_t sp,
		  uint64_t return_to)
{
	(void)function, (void)arguments, (void)sp, (void)return_to;
	return machine_save(tid, NULL);
}
#endif
