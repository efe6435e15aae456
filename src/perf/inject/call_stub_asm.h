/* What the assembly of every CPU's stub shares. */
#pragma once

#include "perf/collector/table.h"
#include "perf/inject/call_stub.h"

#include <signal.h>
#include <sys/mman.h>

/* Through the GOT, AArch64's linker would give all these labels one address. */
#pragma GCC visibility push(hidden)
extern const uint8_t stub_code[], stub_paused[], stub_left[], stub_end[];
#pragma GCC visibility pop

/*
 * The stub is assembled as data, inside a function that is never called: only
 * there can assembly take constants from C. The nop takes the debug line
 * number, which must not be given to data.
 */
#define STUB_BEGIN "nop\n.pushsection .rodata\n.balign 4\nstub_code:\n"
#define STUB_END "stub_end:\n.popsection"

#define FRAME_AT(member) "i"(offsetof(struct stub_frame, member))

/* clang-format off */
#define STUB_CONSTANTS \
	[function] FRAME_AT(function), \
	[arguments] FRAME_AT(arguments), \
	[result_at] FRAME_AT(result_at), \
	[descriptor] FRAME_AT(descriptor), \
	[scratch] FRAME_AT(scratch), \
	[to_block] FRAME_AT(signals_to_block), \
	[saved_mask] FRAME_AT(saved_mask), \
	[vectors] FRAME_AT(vector_registers), \
	[saved_regs] FRAME_AT(saved_regs), \
	[depth] "i"(STUB_RED_ZONE + sizeof(struct stub_frame)), \
	[size] "i"(STUB_SCRATCH_SIZE), \
	[top] "i"(STUB_STACK_TOP), \
	[marker] "i"(MARKER_SYSCALL), \
	[sigprocmask] "i"(SYS_rt_sigprocmask), \
	[block] "i"(SIG_BLOCK), \
	[set_mask] "i"(SIG_SETMASK), \
	[mmap] "i"(SYS_mmap), \
	[protection] "i"(PROT_READ | PROT_WRITE), \
	[flags] "i"(MAP_PRIVATE | MAP_ANONYMOUS), \
	[munmap] "i"(SYS_munmap), \
	[close] "i"(SYS_close)
/* clang-format on */
