#include "inferior/live/thread_stop.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/old_kernel.h"
#include "base/worker.h"
#include "inferior/live/proc_status.h"
#include "inferior/live/process.h"
#include "inferior/live/syscall.h"
#include "inferior/live/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/user.h>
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

/*
 * If the thread began a system call just as we stopped it, that may have failed
 * with EINTR. Have the kernel start it again, unless a real signal comes.
 */
static void restart_interrupted_call(int tid)
{
#ifdef __x86_64__
	enum { ERESTARTNOHAND = 514 };
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs) == 0 &&
	    (long)regs.orig_rax >= 0 && (long)regs.rax == -EINTR)
		ptrace(PTRACE_POKEUSER, tid,
		       offsetof(struct user_regs_struct, rax),
		       (long)-ERESTARTNOHAND);
#else
	(void)tid;
#endif
}

/* Seizing has no effect on the thread, so the last check can come after it. */
static bool seize_running(struct thread_stop *tracer, struct error *err)
{
	int tid = tracer->running_tid;
	struct syscall call;

	if (!array_add(&tracer->threads, (struct traced){ .tid = tid }))
		return error_no_memory(err);
	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0 ||
	    syscall_read(tracer->pid, tid, &call))
		return error_set(err, "thread %d cannot be stopped now", tid);
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	wait_for(tracer->threads.items, clock_now());
	if (!tracer->threads.items->signal)
		restart_interrupted_call(tid);
	return true;
}

bool thread_stop_all(struct thread_stop *tracer, struct target *target,
		     struct error *err)
{
	struct map seen = { 0 };
	bool seized = tracer->running_tid ? seize_running(tracer, err)
					  : seize_all(tracer, &seen, err);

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

struct stop_job {
	struct thread_stop *tracer;
	struct target *target;
	void (*during)(void *context); /* may be NULL */
	void *context;
	struct error *err;
	bool ok;
};

static void *run_stop(void *argument)
{
	struct stop_job *job = argument;

	job->ok = thread_stop_all(job->tracer, job->target, job->err);
	if (job->ok && job->during)
		job->during(job->context);
	thread_stop_release(job->tracer);
	return NULL;
}

bool thread_stop_briefly(struct thread_stop *tracer, struct target *target,
			 void (*during)(void *context), void *context,
			 struct error *err)
{
	struct stop_job job = { tracer, target, during, context, err, false };
	pthread_t thread;

	if (!worker_start(&thread, run_stop, &job, err))
		return false;
	pthread_join(thread, NULL);
	return job.ok;
}

bool thread_stop_aside(struct thread_stop *tracer, const struct target *target,
		       void (*during)(void *context), void *context)
{
	struct target *scratch = target_new(NULL, IGNORE_ERROR);

	if (!scratch)
		return false;
	scratch->pid = target->pid;
	scratch->arch = target->arch;
	scratch->big_endian = target->big_endian;

	bool ok = thread_stop_briefly(tracer, scratch, during, context,
				      IGNORE_ERROR);

	target_free(scratch);
	return ok;
}
