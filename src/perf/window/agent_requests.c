#include "perf/window/agent_requests.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "inferior/live/proc_status.h"
#include "inferior/live/tasks.h"
#include "perf/resume/write_memory.h"
#include "perf/window/find_agent.h"

/* Closing a tracepoint takes the kernel a twentieth of a second. */
static const uint64_t ANSWER_TIMEOUT_NS = 20 * SECOND;

/* How long the helper may take to exit after it has finished its table. */
static const uint64_t EXIT_NS = 200 * MILLISECOND;

struct wait {
	const struct target *target;
	uint64_t table;
	uint64_t done_at; /* when the table was first seen done, or 0 */
};

static bool is_helper(int tid)
{
	char name[16];

	return proc_status_text(tid, "Name", name, sizeof(name)) &&
	       string_is(name, HELPER_NAME);
}

/*
 * Do not trust the table's thread id: it may be damaged, or be the helper's id
 * in another PID namespace.
 */
static int find_thread(const struct target *target, const struct table *table)
{
	CLEANUP(tasks_fini) struct tasks tasks = { 0 };
	int tid = (int)table->helper_tid;

	if (proc_status_number(tid, "Tgid", 10) == (uint64_t)target->pid &&
	    is_helper(tid))
		return tid;
	tasks_list(&tasks, target->pid, IGNORE_ERROR);
	array_each (each, &tasks)
		if (is_helper(*each))
			return *each;
	return 0;
}

bool helper_is_alive(const struct target *target, uint64_t address)
{
	struct table table;

	return address &&
	       anchor_read_header(target, address, &table, IGNORE_ERROR) &&
	       table.state < TABLE_DONE && find_thread(target, &table);
}

/*
 * A running process may have called exec. So first check the anchor through the
 * same descriptor that we then write to.
 */
static bool post(const struct target *target, const struct table_anchor *anchor,
		 enum table_request request, struct error *err)
{
	AUTO_CLOSE int memory = poke_open(target, err);
	struct table_anchor now;

	if (memory < 0)
		return false;
	if (!peek(memory, anchor->self, &now, sizeof(now)) ||
	    memcmp(&now, anchor, offsetof(struct table_anchor, plan_size)) != 0)
		return error_set(err, "the agent has gone from the program");
	return poke_word(memory, now.table + offsetof(struct table, signal), 0,
			 err) &&
	       poke_word(memory, now.table + offsetof(struct table, request),
			 request, err);
}

/*
 * An exiting helper may need a lock that a stopped thread holds, as under
 * AddressSanitizer. Its table is complete by then, so do not wait long for the
 * exit.
 */
static bool has_answered(void *context)
{
	struct wait *wait = context;
	struct table table;

	if (!anchor_read_header(wait->target, wait->table, &table,
				IGNORE_ERROR))
		return true;
	if (!wait->done_at && table.state >= TABLE_DONE)
		wait->done_at = clock_now();
	return wait->done_at ? clock_now() - wait->done_at > EXIT_NS
			     : table.state == TABLE_COUNTING && !table.request;
}

/* The helper stops at its MARKER_SYSCALL. Older agents need the timer. */
static bool let_run(struct runner *runner, int tid, struct wait *wait,
		    struct error *err)
{
	const struct run_control *control = runner->control;
	const long marker = MARKER_SYSCALL;
	struct stop_timer timer = { .after_ns = ANSWER_TIMEOUT_NS,
				    .tick = has_answered,
				    .context = wait };
	struct error later;

	if (!control) {
		usleep(5000);
		return interrupt_check(err);
	}

	bool ok = control->catch_syscalls(&marker, 1, err) &&
		  runner_run(runner, tid, timer, err);

	return control->catch_syscalls(NULL, 0, ok ? err : &later) && ok;
}

bool helper_ask(struct runner *runner, const struct target *target,
		const struct table_anchor *anchor, enum table_request request,
		struct error *err)
{
	uint64_t deadline = clock_now() + ANSWER_TIMEOUT_NS;
	struct wait wait = { target, anchor->table, 0 };

	if (!post(target, anchor, request, err))
		return false;
	while (clock_now() < deadline && !runner->exited) {
		struct table table;

		if (!anchor_read_header(target, anchor->table, &table, err))
			return false;

		int tid = find_thread(target, &table);

		if (!tid || !proc_status_state(tid) || has_answered(&wait))
			return true;
		if (!let_run(runner, tid, &wait, err))
			return false;
	}
	return error_set(err, "the helper thread does not answer");
}
