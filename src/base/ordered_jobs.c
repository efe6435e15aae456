#include "base/ordered_jobs.h"

#include "base/worker.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
	JOBS_PER_THREAD = 16, /* fewer do not repay starting one */
	SPINS_MAX = 256,
	NAP_US = 50,
};

struct race {
	const struct ordered_jobs *relay;
	size_t count;
	atomic_uint threads;
	atomic_size_t next, turn;
	atomic_bool stopped;
};

static void run_jobs(struct race *race, unsigned thread)
{
	const struct ordered_jobs *relay = race->relay;

	for (size_t job;
	     !race->stopped && (job = race->next++) < race->count;) {
		relay->prepare(relay->context, thread, job);

		/* A turn is usually nearer than the wake-up from a sleep. */
		for (unsigned spins = 0; race->turn != job; spins++)
			if (spins < SPINS_MAX)
				sched_yield();
			else
				usleep(NAP_US);
		if (!race->stopped &&
		    !relay->finish(relay->context, thread, job))
			race->stopped = true;
		race->turn++;
	}
}

static void *help(void *argument)
{
	struct race *race = argument;

	run_jobs(race, ++race->threads);
	return NULL;
}

bool ordered_jobs_run(const struct ordered_jobs *relay, size_t count)
{
	struct race race = { relay, .count = count };
	pthread_t helpers[ORDERED_JOBS_THREADS_MAX - 1];
	size_t started = 0;
	cpu_set_t cpus;

	if (relay->alone || sched_getaffinity(0, sizeof(cpus), &cpus) != 0)
		CPU_ZERO(&cpus);
	while (started + 1 < ORDERED_JOBS_THREADS_MAX &&
	       (int)started + 1 < CPU_COUNT(&cpus) &&
	       started + 1 < count / JOBS_PER_THREAD &&
	       worker_start(&helpers[started], help, &race,
			    &(struct error){ 0 }))
		started++;
	run_jobs(&race, 0);
	while (started)
		pthread_join(helpers[--started], NULL);
	return !race.stopped;
}
