/* The stub for x86-64, and the registers that go with it. */
#include "perf/inject/call_stub.h"

#ifdef __x86_64__
#include "base/util.h"
#include "perf/inject/call_stub_asm.h"

#include <errno.h>
#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/user.h>

enum {
	DIRECTION_FLAG = 0x400,
};

/*
 * rbx points to the frame. The thread has just made a system call, so rcx and
 * r11 are free.
 */
__attribute__((used, noinline)) static void define_stub(void)
{
	/* clang-format off */
	__asm__(STUB_BEGIN
		"	fxsave64 %c[vectors](%%rbx)\n"
		"	mov %[sigprocmask], %%eax\n"
		"	mov %[block], %%edi\n"
		"	lea %c[to_block](%%rbx), %%rsi\n"
		"	lea %c[saved_mask](%%rbx), %%rdx\n"
		"	mov $8, %%r10d\n"
		"	syscall\n"
		"	mov %[mmap], %%eax\n"
		"	xor %%edi, %%edi\n"
		"	mov %[size], %%esi\n"
		"	mov %[protection], %%edx\n"
		"	mov %[flags], %%r10d\n"
		"	or $-1, %%r8\n"
		"	xor %%r9d, %%r9d\n"
		"	syscall\n"
		"	mov %%rax, %c[scratch](%%rbx)\n"
		"1:	mov %[marker], %%eax\n"
		"	xor %%edi, %%edi\n"
		"	syscall\n"
		"stub_paused:\n"
		"	xor %%eax, %%eax\n"
		"	xchg %%rax, %c[function](%%rbx)\n"
		"	test %%rax, %%rax\n"
		"	jz 2f\n"
		"	mov %c[scratch](%%rbx), %%rcx\n"
		"	lea %c[top](%%rcx), %%rsp\n"
		"	mov %c[arguments](%%rbx), %%rdi\n"
		"	mov %c[arguments]+8(%%rbx), %%rsi\n"
		"	mov %c[arguments]+16(%%rbx), %%rdx\n"
		"	mov %c[arguments]+24(%%rbx), %%rcx\n"
		"	xor %%ebp, %%ebp\n"
		"	call *%%rax\n"
		"	mov %c[result_at](%%rbx), %%rcx\n"
		"	mov %%rax, (%%rbx,%%rcx)\n"
		"	mov %%rbx, %%rsp\n"
		"	jmp 1b\n"
		"2:	mov %[munmap], %%eax\n"
		"	mov %c[scratch](%%rbx), %%rdi\n"
		"	mov %[size], %%esi\n"
		"	syscall\n"
		"	mov %[close], %%eax\n"
		"	mov %c[descriptor](%%rbx), %%rdi\n"
		"	syscall\n"
		"	fxrstor64 %c[vectors](%%rbx)\n"
		"	mov %[sigprocmask], %%eax\n"
		"	mov %[set_mask], %%edi\n"
		"	lea %c[saved_mask](%%rbx), %%rsi\n"
		"	xor %%edx, %%edx\n"
		"	mov $8, %%r10d\n"
		"	syscall\n"
		"	mov %[marker], %%eax\n"
		"	xor %%edi, %%edi\n"
		"	syscall\n"
		"stub_left:\n"
		"	lea %c[saved_regs](%%rbx), %%rsp\n"
		"	.irp name, rax, rbx, rdx, rsi, rdi, rbp, r8, r9, r10, "
		"r12, r13, r14, r15, rcx\n"
		"	pop %%\\name\n"
		"	.endr\n"
		"	popfq\n"
		"	pop %%rsp\n"
		"	jmp *%%rcx\n"
		STUB_END
		:
		: STUB_CONSTANTS);
	/* clang-format on */
}

static const long waits[] = {
	SYS_epoll_wait, SYS_epoll_pwait,     SYS_poll, SYS_ppoll, SYS_select,
	SYS_pselect6,	SYS_restart_syscall,
};

const struct stub call_stub = {
	.arch = &arch_x86_64,
	.audit_arch = AUDIT_ARCH_X86_64,
	.code = stub_code,
	.paused = stub_paused,
	.left = stub_left,
	.end = stub_end,
	.waits = waits,
	.wait_count = COUNT_OF(waits),
};

_Static_assert(sizeof(struct user_regs_struct) <= sizeof(struct ptrace_regs),
	       "the registers must fit");

bool stub_read_position(int tid, struct thread_position *out)
{
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs) != 0)
		return false;
	*out = (struct thread_position){
		.pc = regs.rip,
		.sp = regs.rsp,
		.entering = (long long)regs.orig_rax >= 0 &&
			    (long long)regs.rax == -ENOSYS,
	};
	for (size_t i = 0; i < COUNT_OF(waits); i++)
		out->waited |=
			(long)regs.orig_rax == waits[i] && !out->entering;
	return true;
}

bool stub_save_regs(int tid, struct ptrace_regs *state,
		    struct stub_frame *frame, uint8_t *code, uint64_t address)
{
	struct user_regs_struct regs;

	(void)code, (void)address;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs) != 0)
		return false;
	if (is_restart_code(regs.rax))
		regs.rax = -EINTR;

	/* In the order in which the stub pops them. */
	const uint64_t saved_regs[] = {
		regs.rax, regs.rbx, regs.rdx,	 regs.rsi, regs.rdi, regs.rbp,
		regs.r8,  regs.r9,  regs.r10,	 regs.r12, regs.r13, regs.r14,
		regs.r15, regs.rip, regs.eflags, regs.rsp
	};

	memcpy(frame->saved_regs, saved_regs, sizeof(saved_regs));
	memcpy(state->words, &regs, sizeof(regs));
	return true;
}

bool stub_restore_regs(int tid, const struct ptrace_regs *state)
{
	return ptrace(PTRACE_SETREGS, tid, NULL, state->words) == 0;
}

bool stub_enter(int tid, uint64_t pc, uint64_t frame)
{
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs) != 0)
		return false;
	regs.rip = pc;
	regs.rsp = regs.rbx = frame;
	regs.orig_rax = -1; /* there is no system call to restart */
	regs.eflags &= ~DIRECTION_FLAG;
	return ptrace(PTRACE_SETREGS, tid, NULL, &regs) == 0;
}
#endif
