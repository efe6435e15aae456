#include "perf/inject/needed_syscalls.h"

#include "perf/collector/table.h"

#define NEEDED(name) SYS_##name, #name, true
#define MAY_FAIL(name) SYS_##name, #name, false

/* Old headers lack two of these, whose numbers are the same on every CPU. */
const struct syscall_use helper_syscalls[] = {
#if defined(__x86_64__) || defined(__aarch64__)
	/* The stub. */
	{ MARKER_SYSCALL, "getsid", true },
	{ NEEDED(rt_sigprocmask) },
	{ NEEDED(mmap) },
	{ NEEDED(munmap) },
	{ NEEDED(close) },

	/* dlopen, and the malloc that it calls. */
	{ MAY_FAIL(openat) },
	{ MAY_FAIL(read) },
	{ MAY_FAIL(pread64) },
	{ MAY_FAIL(fstat) },
	{ MAY_FAIL(newfstatat) },
	{ MAY_FAIL(mprotect) },
	{ MAY_FAIL(brk) },
	{ MAY_FAIL(madvise) },
	{ MAY_FAIL(getrandom) },
	{ MAY_FAIL(memfd_create) },
	{ MAY_FAIL(write) },

	/* Starting and ending a thread. */
	{ MAY_FAIL(clone) },
	{ 435, "clone3", false },
	{ MAY_FAIL(rt_sigaction) },
	{ MAY_FAIL(set_robust_list) },
	{ MAY_FAIL(rseq) },
	{ NEEDED(futex) },
	{ NEEDED(exit) },

	/* The helper. */
	{ NEEDED(perf_event_open) },
	{ NEEDED(ioctl) },
	{ MAY_FAIL(process_vm_readv) },
	{ 436, "close_range", false },
	{ MAY_FAIL(unshare) },
	{ MAY_FAIL(faccessat) },
	{ MAY_FAIL(prctl) },
	{ MAY_FAIL(prlimit64) },
	{ MAY_FAIL(fcntl) },
	{ MAY_FAIL(getdents64) },
	{ NEEDED(getpid) },
	{ NEEDED(gettid) },
	{ MAY_FAIL(epoll_create1) },
	{ MAY_FAIL(epoll_ctl) },
	{ MAY_FAIL(epoll_pwait) },
	{ MAY_FAIL(clock_gettime) },
	{ MAY_FAIL(clock_nanosleep) },
	{ MAY_FAIL(nanosleep) },
	{ MAY_FAIL(restart_syscall) },
#endif
#ifdef __x86_64__
	{ MAY_FAIL(access) },
	{ MAY_FAIL(open) },
	{ MAY_FAIL(stat) },
	{ MAY_FAIL(epoll_wait) },
#endif
	{ 0 },
};
