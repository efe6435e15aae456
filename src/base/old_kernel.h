/* Workarounds for Linux 3.10, as on CentOS 7. This needs only libc. */
#pragma once

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OWN_THREAD_PATH_MAX = 64 };

/* The path of the calling thread's NAME in /proc, such as "fd". */
static inline const char *own_thread_path(const char *name,
					  char path[OWN_THREAD_PATH_MAX])
{
	/* This is right in any PID namespace, but needs Linux 3.17. */
	if (access("/proc/thread-self", F_OK) == 0)
		snprintf(path, OWN_THREAD_PATH_MAX, "/proc/thread-self/%s",
			 name);
	else
		snprintf(path, OWN_THREAD_PATH_MAX, "/proc/self/task/%ld/%s",
			 syscall(SYS_gettid), name);
	return path;
}

/*
 * Call waitid for the traced thread TID, without blocking. Before Linux 4.7
 * this sees only stops, so the caller must check in /proc for an exit.
 */
static inline int poll_traced_thread(int tid, siginfo_t *info, int options)
{
	siginfo_t stop;

	if (waitid(P_PID, tid, info, options | WNOHANG | __WALL) == 0)
		return 0;
	if (errno != EINVAL)
		return -1;

	/* The old waitid refuses __WALL, and waitpid has no WNOWAIT. */
	*info = (siginfo_t){ 0 };
	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &stop) != 0)
		return 0;
	info->si_pid = tid;
	info->si_code = CLD_TRAPPED;
	info->si_status = stop.si_signo;
	if (stop.si_code == (PTRACE_EVENT_STOP << 8 | stop.si_signo))
		info->si_status = stop.si_code;
	if (!(options & WNOWAIT))
		waitpid(tid, NULL, WNOHANG | __WALL);
	return 0;
}
