#include "perf/window/outside.h"

#include "base/proc_dir.h"
#include "base/util.h"
#include "base/worker.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

/* After the duration, keep counting until the program has been stopped. */
static void report(struct collector_callbacks *callbacks)
{
	struct outside *outside = (struct outside *)callbacks;
	const struct table *table = outside->table;
	eventfd_t wakes;

	if (table->state != TABLE_EXPIRED)
		sem_post(&outside->answered);
	while (table->state == TABLE_EXPIRED &&
	       __atomic_load_n(&table->request, __ATOMIC_ACQUIRE) !=
		       REQUEST_STOP)
		eventfd_read(callbacks->wake_fd, &wakes);
}

static void *run(void *argument)
{
	struct outside *outside = argument;

	collector_run(&outside->plan, outside->table, &outside->callbacks);
	sem_post(&outside->answered);
	return NULL;
}

static void wait_for_answer(struct outside *outside)
{
	TEMP_FAILURE_RETRY(sem_wait(&outside->answered));
}

/*
 * The limit on descriptors is raised only while the collector starts. GDB must
 * still be able to open files afterwards, so leave it some free numbers.
 */
static int choose_lowest_fd(const struct rlimit *usual)
{
	enum {
		SPARE_MIN = 64,
		SPARE_MAX = 1024,
	};
	long in_use = proc_dir_list("/proc/self/fd", NULL, 0);
	rlim_t spare = MAX(SPARE_MIN, MIN(usual->rlim_max / 16, SPARE_MAX));

	return (int)MIN(usual->rlim_cur, MAX(in_use, 0) + spare);
}

bool outside_start(struct outside *outside, const struct plan *plan,
		   struct error *err)
{
	struct rlimit usual;

	outside->plan = *plan;
	outside->table = table_new(plan);
	if (!outside->table)
		return error_no_memory(err);
	outside->callbacks.report = report;
	outside->callbacks.wake_fd = eventfd(0, EFD_CLOEXEC);
	sem_init(&outside->answered, 0, 0);
	if (outside->callbacks.wake_fd < 0)
		return error_set(err, "cannot make a descriptor: %m");

	/* The collector needs a descriptor for each event, thread and CPU. */
	getrlimit(RLIMIT_NOFILE, &usual);
	outside->plan.lowest_fd = choose_lowest_fd(&usual);
	setrlimit(RLIMIT_NOFILE,
		  &(struct rlimit){ usual.rlim_max, usual.rlim_max });
	outside->running = worker_start(&outside->thread, run, outside, err);
	if (outside->running)
		wait_for_answer(outside);
	setrlimit(RLIMIT_NOFILE, &usual);
	return outside->running;
}

void outside_ask(struct outside *outside, enum table_request request)
{
	if (!outside->running)
		return;
	if (outside->table->state != TABLE_FAILED) {
		__atomic_store_n(&outside->table->request, request,
				 __ATOMIC_RELEASE);
		eventfd_write(outside->callbacks.wake_fd, 1);
		wait_for_answer(outside);
	}
	if (request == REQUEST_STOP) {
		pthread_join(outside->thread, NULL);
		outside->running = false;
	}
}

struct table *outside_copy_table(const struct outside *outside,
				 struct error *err)
{
	size_t rows = outside->table->row_count;
	size_t size = table_size(outside->table->event_count, rows);
	struct table *copy = malloc(size);

	if (!copy) {
		error_no_memory(err);
		return NULL;
	}
	memcpy(copy, outside->table, size);
	copy->row_count = rows;
	return copy;
}

void outside_fini(struct outside *outside)
{
	if (!outside->table)
		return;
	outside_ask(outside, REQUEST_STOP);
	close_indirect(&outside->callbacks.wake_fd);
	sem_destroy(&outside->answered);
	table_free(outside->table);
	outside->table = NULL;
}
