#include "perf/agent/agent.h"

#include "base/clock.h"
#include "base/old_kernel.h"
#include "base/proc_dir.h"
#include "base/util.h"
#include "perf/collector/collector.h"
#include "perf/collector/system.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum {
	CLOSE_UNSHARE = 2,
	/* glibc also puts the program's thread-local data on this stack. */
	STACK_SIZE = 1 << 21,
	/* After this long, the debugger must have died. */
	START_WAIT_MS = 2000,
	STOP_WAIT_MS = 20,
};

struct table_anchor stplugin_anchor = {
	.magic = ANCHOR_MAGIC,
	.plan_size = sizeof(struct plan),
};

static struct {
	struct plan plan;
	struct table *table;
	void *stack;
	pthread_t thread;
	int pid; /* a forked child has none of the above */
} helper;

/* dladdr would need libdl, which a program with an old glibc may lack. */
struct link_map *agent_link_map(void)
{
	struct link_map *library = _r_debug.r_map;

	while (library && library->l_ld != _DYNAMIC)
		library = library->l_next;
	return library;
}

_Static_assert(sizeof(AGENT_COPY_NAME) <= sizeof(AGENT_COPY_DIRECTORY),
	       "the new name must fit");

__attribute__((constructor(101))) static void fill_anchor(void)
{
	struct link_map *library = agent_link_map();

	/* A debugger would open its own descriptor there, and might block. */
	if (library && string_starts(library->l_name, AGENT_COPY_DIRECTORY))
		memcpy(library->l_name, AGENT_COPY_NAME,
		       sizeof(AGENT_COPY_NAME));

	/* With the handle, any debugger can unload the agent. */
	stplugin_anchor.handle = (uintptr_t)library;
	stplugin_anchor.begin = (uintptr_t)agent_begin;
	stplugin_anchor.end = (uintptr_t)agent_end;
	stplugin_anchor.self = (uintptr_t)&stplugin_anchor;
}

/* Time for which a debugger has us stopped does not count. */
static bool wait_for_request(const struct table *table, int limit_ms)
{
	for (int waited = 0; waited < limit_ms; waited++) {
		if (__atomic_load_n(&table->request, __ATOMIC_ACQUIRE))
			return true;
		usleep(1000);
	}
	return false;
}

/* After the duration, keep counting until the debugger stops the program. */
static void report(struct collector_callbacks *callbacks)
{
	uint64_t began = clock_now();

	(void)callbacks;
	if (helper.table->state != TABLE_EXPIRED)
		syscall(MARKER_SYSCALL, 0);
	else if (!wait_for_request(helper.table, STOP_WAIT_MS))
		helper.table->elapsed_ns += clock_now() - began;
}

/*
 * Leave the program's table of descriptors, so that ours neither use up its
 * numbers nor reach its children.
 */
static bool leave_descriptors(void)
{
	char path[OWN_THREAD_PATH_MAX];
	int fds[256];
	long count;

	if (syscall(SYS_close_range, 0U, ~0U, CLOSE_UNSHARE) == 0)
		return true;
	if (unshare(CLONE_FILES) != 0)
		return false;

	/* Before Linux 5.9. The listing's own descriptor always remains. */
	while ((count = proc_dir_list(own_thread_path("fd", path), fds,
				      COUNT_OF(fds))) > 1)
		for (size_t i = 0; i < (size_t)count && i < COUNT_OF(fds); i++)
			close(fds[i]);
	return count >= 0;
}

static void *run(void *unused)
{
	struct collector_callbacks callbacks = { .report = report,
						 .report_may_stop = true,
						 .wake_fd = -1 };
	struct table *table = helper.table;
	bool apart = leave_descriptors();
	int cause = errno;

	prctl(PR_SET_NAME, HELPER_NAME);
	__atomic_store_n(&table->helper_tid, syscall(SYS_gettid),
			 __ATOMIC_RELEASE);
	if (apart && wait_for_request(table, START_WAIT_MS)) {
		collector_run(&helper.plan, table, &callbacks);
		return unused;
	}
	table->stage = STAGE_DESCRIPTORS;
	table->error = apart ? ETIMEDOUT : cause;
	table->state = TABLE_FAILED;
	return unused;
}

static int start_thread(void)
{
	pthread_attr_t attr;
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	pthread_attr_init(&attr);
	pthread_attr_setstack(&attr, helper.stack, STACK_SIZE);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int cause = pthread_create(&helper.thread, &attr, run, NULL);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attr);
	while (!cause &&
	       !__atomic_load_n(&helper.table->helper_tid, __ATOMIC_ACQUIRE))
		usleep(100);
	return cause;
}

static void release(void)
{
	stplugin_anchor.table = 0;
	if (helper.pid == getpid()) {
		table_free(helper.table);
		system_unmap(helper.stack, STACK_SIZE);
	}
	helper.pid = 0;
}

long agent_begin(const struct plan *plan, long at_once)
{
	if (helper.pid == getpid())
		return EBUSY;
	helper.plan = *plan;
	helper.plan.pid = helper.pid = getpid();
	helper.table = table_new(plan);

	/*
	 * In a forked child, glibc still reads the thread's record on this
	 * stack.
	 */
	helper.stack = system_map(STACK_SIZE, true);
	if (helper.stack)
		madvise(helper.stack, STACK_SIZE, MADV_DOFORK);
	if (helper.table && at_once)
		helper.table->request = REQUEST_START;

	int cause = helper.table && helper.stack ? start_thread() : ENOMEM;

	if (cause)
		release();
	else
		stplugin_anchor.table = (uintptr_t)helper.table;

	/* The program may add a seccomp filter as soon as we return. */
	while (!cause && at_once &&
	       __atomic_load_n(&helper.table->state, __ATOMIC_ACQUIRE) ==
		       TABLE_WAITING)
		usleep(100);
	return cause;
}

bool agent_dry_run(const struct plan *plan)
{
	helper.plan = *plan;
	helper.plan.pid = getpid();
	helper.table = table_new(plan);
	if (!helper.table)
		return false;
	helper.table->request = REQUEST_STOP;
	if (pthread_create(&helper.thread, NULL, run, NULL) != 0)
		return false;
	pthread_join(helper.thread, NULL);

	/* The helper does this only when a sample comes. */
	system_read(getpid(), (uintptr_t)plan, &helper.plan, sizeof(*plan));
	return helper.table->state >= TABLE_DONE;
}

long agent_end(void)
{
	if (helper.pid == getpid()) {
		__atomic_store_n(&helper.table->request, REQUEST_STOP,
				 __ATOMIC_RELEASE);
		pthread_join(helper.thread, NULL);
	}
	release();
	return 0;
}
