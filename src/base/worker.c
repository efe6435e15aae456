#include "base/worker.h"

#include "base/headroom.h"

#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>

enum {
	STACK_SIZE = 8 << 20,
	ARENAS_SIZE = 256 << 20,
};

/*
 * glibc reserves 64 MiB for a new thread's arena. If that fails, each of the
 * thread's blocks takes a page. So when memory is short, share one arena.
 */
static bool make_room(void)
{
	if (headroom_for(ARENAS_SIZE))
		return true;
	mallopt(M_ARENA_MAX, 1);
	return headroom_for(STACK_SIZE);
}

bool worker_start(pthread_t *thread, void *(*run)(void *), void *argument,
		  struct error *err)
{
	sigset_t all;
	sigset_t before;

	if (!make_room())
		return error_no_memory(err);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int cause = pthread_create(thread, NULL, run, argument);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = cause;
	return !cause || error_set(err, "cannot start a thread: %m");
}

int worker_cpu_count(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus)
							      : 1;
}
