#include "perf/collector/seccomp_trial.h"

#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The filter may kill for prctl too, so ask /proc. */
static bool has_filter(void)
{
	AUTO_CLOSE int fd =
		open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
	char status[8192] = "";

	if (fd < 0 || read(fd, status, sizeof(status) - 1) <= 0)
		return prctl(PR_GET_SECCOMP) > 0;

	const char *line = strstr(status, "\nSeccomp:\t");

	return !line || !string_starts(line, "\nSeccomp:\t0");
}

bool seccomp_trial(bool (*attempt)(void))
{
	sigset_t all;
	sigset_t before;
	int status = -1;

	if (!has_filter())
		return true;

	/* No handler of the program's may run in the child, even for SIGSYS. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);

	/* Unlike fork, this calls no handlers, and sends no SIGCHLD. */
	long child = syscall(SYS_clone, CLONE_UNTRACED, 0L, 0L, 0L, 0L);

	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		syscall(SYS_exit_group, !attempt());
	}
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid((int)child, &status, __WCLONE));
	sigprocmask(SIG_SETMASK, &before, NULL);
	return status == 0;
}
