/* The stub for AArch64, and the registers that go with it. */
#include "perf/inject/call_stub.h"

#ifdef __aarch64__
#include "base/util.h"
#include "perf/inject/call_stub_asm.h"

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

/* It must follow sys/ptrace.h. glibc 2.17 has no user_regs_struct. */
#include <asm/ptrace.h>

enum {
	SVC = (int)0xd4000001,
	BRANCH = 0x14000000,
	BRANCH_RANGE = 1 << 27,

	/*
	 * At a system call stop, the kernel shows 0 in x7 for the entry and 1
	 * for the return, and ignores writes to x7.
	 */
	DIRECTION = 7,
	NUMBER = 8,
	FRAME = 19,
};

/* Register numbers, for .irp. */
#define TO_6 "0,1,2,3,4,5,6"
#define FROM_8                                                                 \
	"8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30"

/*
 * x19 points to the frame. No register is free for the jump back, so the last
 * instruction is a branch that stub_save_regs fills in.
 */
__attribute__((used, noinline)) static void define_stub(void)
{
	/* clang-format off */
	__asm__(STUB_BEGIN
		"	str x7, [x19, %[saved_regs] + 7 * 8]\n"
		"	add x0, x19, %[vectors]\n"
		"	.irp n, " TO_6 ", 7, " FROM_8 ", 31\n"
		"	str q\\n, [x0], 16\n"
		"	.endr\n"
		"	mrs x1, fpsr\n"
		"	str x1, [x0]\n"
		"	mov x8, %[sigprocmask]\n"
		"	mov x0, %[block]\n"
		"	add x1, x19, %[to_block]\n"
		"	add x2, x19, %[saved_mask]\n"
		"	mov x3, 8\n"
		"	svc 0\n"
		"	mov x8, %[mmap]\n"
		"	mov x0, 0\n"
		"	mov x1, %[size]\n"
		"	mov x2, %[protection]\n"
		"	mov x3, %[flags]\n"
		"	mov x4, -1\n"
		"	mov x5, 0\n"
		"	svc 0\n"
		"	str x0, [x19, %[scratch]]\n"
		"1:	mov x8, %[marker]\n"
		"	mov x0, 0\n"
		"	svc 0\n"
		"stub_paused:\n"
		"	ldr x9, [x19, %[function]]\n"
		"	str xzr, [x19, %[function]]\n"
		"	cbz x9, 2f\n"
		"	ldr x0, [x19, %[scratch]]\n"
		"	add sp, x0, %[top]\n"
		"	ldp x0, x1, [x19, %[arguments]]\n"
		"	ldp x2, x3, [x19, %[arguments] + 16]\n"
		"	mov x29, 0\n"
		"	blr x9\n"
		"	ldr x1, [x19, %[result_at]]\n"
		"	str x0, [x19, x1]\n"
		"	mov sp, x19\n"
		"	b 1b\n"
		"2:	mov x8, %[munmap]\n"
		"	ldr x0, [x19, %[scratch]]\n"
		"	mov x1, %[size]\n"
		"	svc 0\n"
		"	mov x8, %[close]\n"
		"	ldr x0, [x19, %[descriptor]]\n"
		"	svc 0\n"
		"	add x0, x19, %[vectors]\n"
		"	.irp n, " TO_6 ", 7, " FROM_8 ", 31\n"
		"	ldr q\\n, [x0], 16\n"
		"	.endr\n"
		"	ldr x1, [x0]\n"
		"	msr fpsr, x1\n"
		"	mov x8, %[sigprocmask]\n"
		"	mov x0, %[set_mask]\n"
		"	add x1, x19, %[saved_mask]\n"
		"	mov x2, 0\n"
		"	mov x3, 8\n"
		"	svc 0\n"
		"	ldr x7, [x19, %[saved_regs] + 7 * 8]\n"
		"	mov x8, %[marker]\n"
		"	mov x0, 0\n"
		"	svc 0\n"
		"stub_left:\n"
		"	ldr x0, [sp, %[saved_regs] + 33 * 8]\n"
		"	and x0, x0, 0xf0000000\n"
		"	msr nzcv, x0\n"
		"	.irp n, " TO_6 ", " FROM_8 "\n"
		"	ldr x\\n, [sp, %[saved_regs] + \\n * 8]\n"
		"	.endr\n"
		"	add sp, sp, %[depth]\n"
		"	b .\n"
		STUB_END
		:
		: STUB_CONSTANTS);
	/* clang-format on */
}

static const long waits[] = { SYS_epoll_pwait, SYS_ppoll, SYS_pselect6 };

const struct stub call_stub = {
	.arch = &arch_aarch64,
	.audit_arch = AUDIT_ARCH_AARCH64,
	.code = stub_code,
	.paused = stub_paused,
	.left = stub_left,
	.end = stub_end,
	.waits = waits,
	.wait_count = COUNT_OF(waits),
};

_Static_assert(sizeof(struct user_pt_regs) <= sizeof(struct ptrace_regs),
	       "the registers must fit");

static bool transfer(int request, int tid, struct user_pt_regs *regs)
{
	struct iovec set = { regs, sizeof(*regs) };

	return ptrace(request, tid, (void *)NT_PRSTATUS, &set) == 0;
}

static bool is_svc(int tid, uint64_t address)
{
	return (int)ptrace(PTRACE_PEEKTEXT, tid, address, NULL) == SVC;
}

/*
 * At a signal stop, the kernel has moved the pc back to a call it will restart.
 */
bool stub_read_position(int tid, struct thread_position *out)
{
	struct user_pt_regs regs;
	siginfo_t info = { 0 };

	if (!transfer(PTRACE_GETREGSET, tid, &regs))
		return false;
	ptrace(PTRACE_GETSIGINFO, tid, NULL, &info);
	*out = (struct thread_position){
		.pc = regs.pc,
		.sp = regs.sp,
		.entering = info.si_signo == SIGTRAP &&
			    info.si_code == (SIGTRAP | 0x80) &&
			    !regs.regs[DIRECTION],
	};
	for (size_t i = 0; i < COUNT_OF(waits); i++)
		out->waited |= (long)regs.regs[NUMBER] == waits[i];
	out->waited &= !out->entering &&
		       (is_svc(tid, regs.pc) || is_svc(tid, regs.pc - 4));
	return true;
}

bool stub_save_regs(int tid, struct ptrace_regs *state,
		    struct stub_frame *frame, uint8_t *code, uint64_t address)
{
	size_t last = stub_end - stub_code - sizeof(uint32_t);
	struct user_pt_regs regs;

	if (!transfer(PTRACE_GETREGSET, tid, &regs))
		return false;
	if (is_svc(tid, regs.pc - 4) && is_restart_code(regs.regs[0]))
		regs.regs[0] = -EINTR;

	uint64_t distance = regs.pc - (address + last);
	uint32_t branch = BRANCH | (distance >> 2 & (BRANCH_RANGE / 2 - 1));

	if (distance + BRANCH_RANGE >= 2 * BRANCH_RANGE || regs.sp % 16) {
		errno = ERANGE;
		return false;
	}
	memcpy(code + last, &branch, sizeof(branch));
	memcpy(frame->saved_regs, &regs, sizeof(regs));
	memcpy(state->words, &regs, sizeof(regs));
	return true;
}

bool stub_restore_regs(int tid, const struct ptrace_regs *state)
{
	struct user_pt_regs regs;

	/* The stub has restored the real x7. */
	memcpy(&regs, state->words, sizeof(regs));
	regs.regs[DIRECTION] = 1;
	return transfer(PTRACE_SETREGSET, tid, &regs);
}

bool stub_enter(int tid, uint64_t pc, uint64_t frame)
{
	struct user_pt_regs regs;

	if (!transfer(PTRACE_GETREGSET, tid, &regs))
		return false;
	regs.pc = pc;
	regs.sp = regs.regs[FRAME] = frame;
	regs.regs[0] = 0; /* there is no system call to restart */
	return transfer(PTRACE_SETREGSET, tid, &regs);
}
#endif
