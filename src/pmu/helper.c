#include "pmu/helper.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/util.h"
#include "pmu/anchor.h"
#include "target/proc_status.h"

#include <fcntl.h>
#include <stdio.h>

/* Closing a tracepoint takes the kernel a twentieth of a second. */
static const uint64_t PATIENCE_NS = 20 * SECOND;

/* For a thread that has finished its table to be gone. */
static const uint64_t EXIT_NS = 200 * MILLISECOND;

struct wait {
	const struct target *target;
	uint64_t table;
	uint64_t done_at; /* when that was first seen to be finished, or 0 */
};

/*
 * The table may name any thread, of any process. And in another namespace, the
 * helper's own number for itself is not ours.
 */
static int find_thread(const struct target *target, const struct table *table)
{
	int tid = (int)table->helper_tid;

	if (proc_status_number(tid, "Tgid", 10) == (uint64_t)target->pid &&
	    runner_is_helper(tid))
		return tid;
	array_each (thread, &target->threads)
		if (runner_is_helper(thread->tid))
			return thread->tid;
	return 0;
}

bool helper_is_alive(const struct target *target, uint64_t address)
{
	struct error ignored;
	struct table table;

	return address &&
	       anchor_read_header(target, address, &table, &ignored) &&
	       table.state < TABLE_DONE && find_thread(target, &table);
}

static bool write_word(int memory, uint64_t address, uint64_t word)
{
	return pwrite(memory, &word, sizeof(word), (off_t)address) ==
	       sizeof(word);
}

/*
 * A process that is not stopped may have started another program, or ended and
 * left its number to another. This descriptor stays with the memory that it was
 * opened on, so we write only where we have just seen the anchor.
 */
static bool post(const struct target *target, const struct table_anchor *anchor,
		 enum table_request request, int signal, struct error *err)
{
	struct table_anchor now;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/mem", target->pid,
		 target->threads.items[0].tid);

	AUTO_CLOSE int memory = open(path, O_RDWR | O_CLOEXEC);

	if (memory < 0)
		return error_set(err, "cannot open %s: %m", path);
	if (file_read_at(memory, anchor->self, &now, sizeof(now)) !=
		    sizeof(now) ||
	    memcmp(&now, anchor, offsetof(struct table_anchor, plan_size)) != 0)
		return error_set(err, "the agent has gone from the program");
	return (write_word(memory, now.table + offsetof(struct table, signal),
			   signal) &&
		write_word(memory, now.table + offsetof(struct table, request),
			   request)) ||
	       error_set(err, "cannot write to the agent's table: %m");
}

/*
 * A thread that is ending may need a lock that a stopped one holds, as under
 * AddressSanitizer. Its table is whole by then, and it ends when they run on.
 */
static bool is_held_up(void *context)
{
	struct wait *wait = context;
	struct error ignored;
	struct table table;

	if (!wait->done_at &&
	    anchor_read_header(wait->target, wait->table, &table, &ignored) &&
	    table.state >= TABLE_DONE)
		wait->done_at = clock_now();
	return wait->done_at && clock_now() - wait->done_at > EXIT_NS;
}

/* Without a signal of its own, it is stopped from outside to be looked at. */
static bool let_run(struct runner *runner, int tid, struct wait *wait,
		    struct error *err)
{
	struct alarm alarm = {
		.after_ns = runner->signal ? PATIENCE_NS : 20 * MILLISECOND,
		.tick = is_held_up,
		.context = wait,
	};

	if (runner->control)
		return runner_run(runner, tid, alarm, err);
	usleep(5000);
	return interrupt_check(err);
}

bool helper_ask(struct runner *runner, const struct target *target,
		const struct table_anchor *anchor, enum table_request request,
		struct error *err)
{
	uint64_t deadline = clock_now() + PATIENCE_NS;
	struct wait wait = { target, anchor->table, 0 };

	if (!post(target, anchor, request, runner->control ? runner->signal : 0,
		  err))
		return false;
	while (clock_now() < deadline && !runner->exited) {
		struct table table;

		if (!anchor_read_header(target, anchor->table, &table, err))
			return false;

		int tid = find_thread(target, &table);

		if (!tid || !proc_status_state(tid) || is_held_up(&wait) ||
		    (table.state == TABLE_COUNTING && !table.request))
			return true;
		if (!let_run(runner, tid, &wait, err))
			return false;
	}
	return error_set(err, "the helper thread does not answer");
}
