#include "base/ordered_jobs.h"

#include "base/worker.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
	JOBS_PER_THREAD = 16, /* a thread is not worth starting for fewer */
	SPINS_MAX = 256,
	SLEEP_US = 50,
};

struct run {
	const struct ordered_jobs *jobs;
	size_t count;
	atomic_uint threads;
	atomic_size_t next, turn;
	atomic_bool stopped;
};

static void run_jobs(struct run *run, unsigned thread)
{
	const struct ordered_jobs *jobs = run->jobs;

	for (size_t job; !run->stopped && (job = run->next++) < run->count;) {
		jobs->prepare(jobs->context, thread, job);

		/* Our turn usually comes sooner than a sleep could end. */
		for (unsigned spins = 0; run->turn != job; spins++)
			if (spins < SPINS_MAX)
				sched_yield();
			else
				usleep(SLEEP_US);
		if (!run->stopped && !jobs->finish(jobs->context, thread, job))
			run->stopped = true;
		run->turn++;
	}
}

static void *run_helper(void *argument)
{
	struct run *run = argument;

	run_jobs(run, ++run->threads);
	return NULL;
}

bool ordered_jobs_run(const struct ordered_jobs *jobs, size_t count)
{
	struct run run = { jobs, .count = count };
	pthread_t helpers[ORDERED_JOBS_THREADS_MAX - 1];
	size_t started = 0;
	size_t cpus = jobs->alone ? 1 : worker_cpu_count();

	while (started + 1 < ORDERED_JOBS_THREADS_MAX && started + 1 < cpus &&
	       started + 1 < count / JOBS_PER_THREAD &&
	       worker_start(&helpers[started], run_helper, &run, IGNORE_ERROR))
		started++;
	run_jobs(&run, 0);
	while (started)
		pthread_join(helpers[--started], NULL);
	return !run.stopped;
}
