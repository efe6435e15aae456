#include "base/worker.h"

#include <errno.h>
#include <signal.h>

bool worker_start(pthread_t *thread, void *(*run)(void *), void *argument,
		  struct error *err)
{
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int cause = pthread_create(thread, NULL, run, argument);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = cause;
	return !cause || error_set(err, "cannot start a thread: %m");
}
