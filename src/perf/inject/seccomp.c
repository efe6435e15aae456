#include "perf/inject/seccomp.h"

#include "base/util.h"
#include "inferior/live/proc_status.h"
#include "perf/collector/seccomp_trial.h"
#include "perf/inject/bpf.h"
#include "perf/inject/call_stub.h"
#include "perf/inject/needed_syscalls.h"

#include <errno.h>
#include <sys/syscall.h>

enum { ANCESTORS_MAX = 64 };

/* The arguments are invalid, so the calls fail, but the filter sees them. */
static bool try_counting(void)
{
	syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0UL);
	syscall(SYS_process_vm_readv, 0, NULL, 0UL, NULL, 0UL, 1UL);
	return true;
}

/* With such arguments, each call fails or does nothing. */
static bool try_helper(void)
{
	for (const struct syscall_use *use = helper_syscalls; use->name; use++)
		if (use->number != SYS_exit)
			syscall(use->number, -1L, -1L, -1L, -1L, -1L, -1L);
	return true;
}

bool seccomp_check_self(struct error *err)
{
	return seccomp_trial(try_counting) ||
	       error_set(err, "stplugin runs under a seccomp filter that would "
			      "kill it for calling perf_event_open");
}

static uint64_t filters_of(int tid)
{
	return proc_status_number(tid, "Seccomp_filters", 10);
}

static int parent_of(int tid)
{
	return (int)proc_status_number(tid, "PPid", 10);
}

static bool descends_from(int tid, int ancestor)
{
	for (int i = 0; tid && tid != ancestor && i < ANCESTORS_MAX; i++)
		tid = parent_of(tid);
	return tid == ancestor;
}

/*
 * Filters are inherited, and can only be added. So TID has the same filters as
 * we do if TID, we and a common ancestor all have the same number of them.
 */
static bool has_our_filters(int tid)
{
	uint64_t count = filters_of(tid);
	int ancestor = getpid();

	for (int i = 0; count && i < ANCESTORS_MAX; i++) {
		if (!ancestor || filters_of(ancestor) != count)
			return false;
		if (descends_from(tid, ancestor))
			return true;
		ancestor = parent_of(ancestor);
	}
	return false;
}

static bool check_filter(int tid, const struct sock_filter *filter,
			 size_t length, struct error *err)
{
	for (const struct syscall_use *use = helper_syscalls; use->name;
	     use++) {
		unsigned outcomes = bpf_outcomes(
			filter, length, call_stub.audit_arch, use->number);

		if (outcomes & OUTCOME_KILLS)
			return error_set(err,
					 "thread %d has a seccomp filter that "
					 "may kill the program for calling %s",
					 tid, use->name);
		if (use->is_needed && !(outcomes & OUTCOME_ALLOWS))
			return error_set(
				err,
				"thread %d has a seccomp filter that refuses %s",
				tid, use->name);
	}
	return true;
}

/* Only a tracer with CAP_SYS_ADMIN, and no filter of its own, may read them. */
static bool check_filters(int tid, struct error *err)
{
	enum { GET_FILTER = 0x420c };
	struct sock_filter filter[BPF_MAXINSNS];
	long index = 0;

	for (long length;
	     (length = syscall(SYS_ptrace, GET_FILTER, tid, index, filter)) > 0;
	     index++)
		if (!check_filter(tid, filter, length, err))
			return false;
	return (index && errno == ENOENT) ||
	       error_set(err,
			 "thread %d has a seccomp filter, which could kill the "
			 "program; %s",
			 tid,
			 errno == EACCES
				 ? "only root outside a container can read it"
				 : "this kernel does not show it");
}

bool seccomp_check_thread(int tid, struct error *err)
{
	char mode[8];

	if (!proc_status_text(tid, "Seccomp", mode, sizeof(mode)))
		return error_set(
			err,
			"cannot tell whether thread %d has a seccomp filter",
			tid);
	return string_is(mode, "0") ||
	       (has_our_filters(tid) && seccomp_trial(try_helper)) ||
	       check_filters(tid, err);
}
