#include "inferior/live/thread_stop.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/old_kernel.h"
#include "inferior/live/proc_status.h"
#include "inferior/live/process.h"
#include "inferior/live/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static const uint64_t SPIN_NS = MILLISECOND / 2;
static const uint64_t DISK_WAIT_NS = 10 * MILLISECOND;
static const uint64_t WAIT_NS = SECOND;

static bool explain_refusal(int pid, int tid, struct error *err)
{
	int tracer = (int)proc_status_number(tid, "TracerPid", 10);
	bool capable =
		proc_status_number(getpid(), "CapEff", 16) >> CAP_SYS_PTRACE &
		1;
	int yama = (int)file_read_number("/proc/sys/kernel/yama/ptrace_scope");
	char name[32] = "?";

	if (tracer) {
		proc_status_text(tracer, "Name", name, sizeof(name));
		return error_set(
			err,
			"process %d is already traced by process %d (%s); use "
			"stplugin.scm in that debugger, or add --no-stop",
			pid, (int)proc_status_number(tracer, "Tgid", 10), name);
	}
	if (yama == 3 || (!capable && yama &&
			  proc_status_number(tid, "Uid", 10) == geteuid()))
		return error_set(
			err,
			"no permission to attach to process %d: Yama's "
			"kernel.yama.ptrace_scope is %d, which %s",
			pid, yama,
			yama == 3 ? "forbids it for everyone"
				  : "needs root or CAP_SYS_PTRACE");
	return error_set(
		err, "no permission to attach to process %d: %s", pid,
		capable ? "a seccomp filter or a security module forbids it"
			: "it needs root or CAP_SYS_PTRACE (in a container, "
			  "--cap-add SYS_PTRACE), or the same user if Yama "
			  "allows that");
}

bool thread_stop_check(int pid, bool to_stop, struct error *err)
{
	int leader = (int)proc_status_number(pid, "Tgid", 10);

	if (!leader && proc_status_exists(pid))
		return error_set(err,
				 "cannot read /proc/%d/status; see `ulimit -n` "
				 "and the hidepid option of /proc",
				 pid);
	if (!leader)
		return error_set(err, "there is no process %d", pid);
	if (leader != pid)
		return error_set(
			err,
			"%d is a thread of process %d; give that process ID",
			pid, leader);
	if (pid == getpid())
		return error_set(err, "process %d is stplugin itself", pid);

	AUTO_CLOSE int memory = process_open_file(pid, pid, "mem");

	if ((memory < 0 && (errno == EACCES || errno == EPERM)) ||
	    (to_stop && proc_status_number(pid, "TracerPid", 10)))
		return explain_refusal(pid, pid, err);
	return true;
}

static bool seize(struct thread_stop *tracer, int tid, struct map *seen,
		  struct error *err)
{
	if (map_get(seen, tid))
		return true;
	if (!map_put(seen, tid, tracer) ||
	    !array_add(&tracer->threads, (struct traced){ .tid = tid }))
		return error_no_memory(err);
	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0) {
		ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
		return true;
	}
	array_last(&tracer->threads)->gone = true;
	return errno == ESRCH || !proc_status_state(tid) ||
	       explain_refusal(tracer->pid, tid, err);
}

static bool has_stopped_or_gone(struct traced *thread)
{
	siginfo_t info = { 0 };

	if (thread->gone || thread->stopped)
		return true;
	thread->gone = poll_traced_thread(thread->tid, &info,
					  WSTOPPED | WEXITED | WNOWAIT) != 0 ||
		       (info.si_pid && info.si_code != CLD_TRAPPED);
	thread->stopped = !thread->gone && info.si_pid;
	if (thread->stopped && info.si_status >> 8 != PTRACE_EVENT_STOP)
		thread->signal = info.si_status;
	return thread->gone || thread->stopped;
}

static void wait_for(struct traced *thread, uint64_t since)
{
	while (!has_stopped_or_gone(thread)) {
		uint64_t waited = clock_now() - since;

		if (waited < SPIN_NS) {
			sched_yield();
			continue;
		}

		char state = proc_status_state(thread->tid);

		thread->gone = !state;
		if (waited > (state == 'D' ? DISK_WAIT_NS : WAIT_NS))
			return;
		usleep(50);
	}
}

/* Repeat until no new thread appears. A stopped thread cannot start one. */
static bool seize_all(struct thread_stop *tracer, struct map *seen,
		      struct error *err)
{
	for (bool any_new = true; any_new;) {
		CLEANUP(tasks_fini) struct tasks tasks;
		size_t known = tracer->threads.count;

		if (!tasks_list(&tasks, tracer->pid, err) &&
		    proc_status_exists(tracer->pid))
			return false;
		array_each (tid, &tasks)
			if (!seize(tracer, *tid, seen, err))
				return false;
		any_new = tracer->threads.count > known;

		uint64_t since = clock_now();

		for (size_t i = known; i < tracer->threads.count; i++)
			wait_for(&tracer->threads.items[i], since);
	}
	return true;
}

bool thread_stop_all(struct thread_stop *tracer, struct target *target,
		     struct error *err)
{
	struct map seen = { 0 };
	bool seized = seize_all(tracer, &seen, err);

	map_fini(&seen, NULL);
	if (!seized)
		return false;
	target->stopped_at = clock_now();
	target->threads.count = 0;
	array_each (traced, &tracer->threads) {
		struct os_thread thread = { .tid = traced->tid };

		if (traced->gone)
			continue;
		if (!traced->stopped ||
		    !process_read_registers(target, &thread))
			process_guess_registers(target, &thread);
		thread.signal = (struct signal_info){ 0 };
		if (!array_add(&target->threads, thread))
			return error_no_memory(err);
	}
	return target->threads.count ||
	       error_set(err, "process %d has exited", tracer->pid);
}

void thread_stop_release(struct thread_stop *tracer)
{
	array_each (thread, &tracer->threads)
		if (has_stopped_or_gone(thread) && thread->stopped)
			ptrace(PTRACE_DETACH, thread->tid, NULL,
			       (uintptr_t)thread->signal);
	array_fini(&tracer->threads);
}
