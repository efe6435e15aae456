#include "pmu/helper.h"

#include "base/clock.h"
#include "base/util.h"
#include "pmu/anchor.h"
#include "target/proc_status.h"
#include "target/process.h"

#include <stdio.h>

/* Closing a tracepoint takes the kernel a twentieth of a second. */
static const uint64_t PATIENCE_NS = 20 * SECOND;

/* In another namespace, its own number for itself is not ours. */
static int find_thread(const struct target *target, const struct table *table)
{
	char path[64];
	char name[16];

	snprintf(path, sizeof(path), "/proc/%d/task/%d", target->pid,
		 (int)table->helper_tid);
	if (access(path, F_OK) == 0)
		return (int)table->helper_tid;
	array_each (thread, &target->threads)
		if (proc_status_text(thread->tid, "Name", name, sizeof(name)) &&
		    string_is(name, HELPER_NAME))
			return thread->tid;
	return 0;
}

bool helper_is_alive(const struct target *target, uint64_t address)
{
	struct error ignored;
	AUTO_FREE struct table *table =
		address ? anchor_copy_table(target, address, false, &ignored)
			: NULL;

	return table && table->state < TABLE_DONE && find_thread(target, table);
}

static bool post(const struct runner *runner, const struct target *target,
		 uint64_t address, enum table_request request,
		 struct error *err)
{
	int tid = target->threads.items[0].tid;
	uint64_t signal = runner->control ? runner->signal : 0;
	uint64_t word = request;

	return process_write(tid, address + offsetof(struct table, signal),
			     &signal, sizeof(signal), err) &&
	       process_write(tid, address + offsetof(struct table, request),
			     &word, sizeof(word), err);
}

/* Without a signal of its own, it is stopped from outside to be looked at. */
static bool let_run(struct runner *runner, int tid, struct error *err)
{
	struct alarm alarm = { .after_ns = runner->signal ? PATIENCE_NS
							  : 20 * MILLISECOND };

	if (runner->control)
		return runner_run(runner, tid, alarm, err);
	usleep(5000);
	return true;
}

bool helper_ask(struct runner *runner, const struct target *target,
		uint64_t address, enum table_request request, struct error *err)
{
	uint64_t deadline = clock_now() + PATIENCE_NS;

	if (!post(runner, target, address, request, err))
		return false;
	while (clock_now() < deadline && !runner->exited) {
		AUTO_FREE struct table *table =
			anchor_copy_table(target, address, false, err);

		if (!table)
			return false;

		int tid = find_thread(target, table);

		if (!tid || !proc_status_state(tid) ||
		    (table->state == TABLE_COUNTING && !table->request))
			return true;
		if (!let_run(runner, tid, err))
			return false;
	}
	return error_set(err, "the helper thread does not answer");
}
