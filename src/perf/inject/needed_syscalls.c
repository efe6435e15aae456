#include "perf/inject/needed_syscalls.h"

#include "perf/collector/table.h"

#define NEEDED(name)                                                           \
	{                                                                      \
		SYS_##name, #name, true                                        \
	}
#define MADE(name)                                                             \
	{                                                                      \
		SYS_##name, #name, false                                       \
	}

/* Old headers lack these. Linux has given them one number on every CPU. */
#define MADE_AS(number, name)                                                  \
	{                                                                      \
		number, #name, false                                           \
	}

const struct syscall_use helper_syscalls[] = {
#if defined(__x86_64__) || defined(__aarch64__)
	/* The stub. */
	{ MARKER_SYSCALL, "getsid", true },
	NEEDED(rt_sigprocmask),
	NEEDED(mmap),
	NEEDED(munmap),
	NEEDED(close),

	/* dlopen, and malloc under it. */
	MADE(openat),
	MADE(read),
	MADE(pread64),
	MADE(fstat),
	MADE(newfstatat),
	MADE(mprotect),
	MADE(brk),
	MADE(madvise),
	MADE(getrandom),
	MADE(memfd_create),
	MADE(write),

	/* Starting and ending a thread. */
	MADE(clone),
	MADE_AS(435, clone3),
	MADE(rt_sigaction),
	MADE(set_robust_list),
	MADE(rseq),
	NEEDED(futex),
	NEEDED(exit),

	/* The helper. */
	NEEDED(perf_event_open),
	NEEDED(ioctl),
	MADE(process_vm_readv),
	MADE_AS(436, close_range),
	MADE(unshare),
	MADE(faccessat),
	MADE(prctl),
	MADE(prlimit64),
	MADE(fcntl),
	MADE(getdents64),
	NEEDED(getpid),
	NEEDED(gettid),
	MADE(epoll_create1),
	MADE(epoll_ctl),
	MADE(epoll_pwait),
	MADE(clock_gettime),
	MADE(clock_nanosleep),
	MADE(nanosleep),
	MADE(restart_syscall),
#endif
#ifdef __x86_64__
	MADE(access),
	MADE(open),
	MADE(stat),
	MADE(epoll_wait),
#endif
	{ 0 },
};
