#include "perf/inject/inject.h"

#include "inferior/live/proc_status.h"
#include "inferior/live/tasks.h"
#include "perf/inject/agent_library.h"
#include "perf/resume/pid_namespace.h"
#include "perf/resume/write_memory.h"

#include <linux/capability.h>

_Static_assert(sizeof(struct plan) <= REMOTE_CALL_DATA_SIZE, "a plan must fit");

static bool has_perf_privilege(int tid)
{
	enum { PERFMON = 38 };

	/* perf ignores capabilities inside another user namespace. */
	return tasks_share_namespace(tid, "user") &&
	       (proc_status_number(tid, "CapEff", 16) &
		(UINT64_C(1) << PERFMON | UINT64_C(1) << CAP_SYS_ADMIN));
}

bool inject_lacks_privileges(const struct target *target)
{
	return has_perf_privilege(getpid()) &&
	       !has_perf_privilege(target->threads.items[0].tid);
}

/* A damaged anchor must not make the program jump to an arbitrary address. */
static bool check_anchor(const struct target *target,
			 const struct table_anchor *anchor, struct error *err)
{
	const struct module *agent = target_module_at(target, anchor->self);

	return !agent ||
	       (target_module_at(target, anchor->begin) == agent &&
		target_module_at(target, anchor->end) == agent) ||
	       error_set(err, "the agent in the program is damaged");
}

static bool read_anchor(const struct remote_call *remote, uint64_t address,
			struct table_anchor *anchor, struct error *err)
{
	struct table_anchor now;

	if (!peek(remote->runner->memory, address, &now, sizeof(now)) ||
	    now.self != address)
		return error_set(err, "the agent has not started");
	*anchor = now;
	return true;
}

static bool open_agent(struct remote_call *remote, const struct target *target,
		       const char *path, struct table_anchor *anchor,
		       struct error *err)
{
	uint64_t address;

	return library_open(remote, target, path, &address, err) &&
	       read_anchor(remote, address, anchor, err);
}

static bool start_helper(struct remote_call *remote, const struct plan *plan,
			 struct table_anchor *anchor, struct error *err)
{
	uint64_t cause;

	if (!read_anchor(remote, anchor->self, anchor, err))
		return false;
	if (anchor->plan_size != sizeof(*plan))
		return error_set(
			err, "the agent in the program is of another release");
	if ((anchor->table &&
	     !remote_call_run(remote, CALL(anchor->end), &cause, err)) ||
	    !poke(remote->runner->memory, remote->scratch, plan, sizeof(*plan),
		  err) ||
	    !remote_call_run(remote,
			     CALL(anchor->begin, remote->scratch, false),
			     &cause, err))
		return false;
	if (cause)
		return error_set(err, "the program cannot start a thread: %s",
				 strerror((int)cause));
	return read_anchor(remote, anchor->self, anchor, err);
}

static bool close_agent(struct remote_call *remote, const struct target *target,
			const struct table_anchor *anchor, struct error *err)
{
	return !anchor->handle ||
	       library_close(remote, target, anchor->handle, err);
}

bool inject_load(struct runner *runner, struct snapshot *snapshot,
		 const struct plan *plan, struct table_anchor *anchor,
		 struct error *err)
{
	const struct target *target = snapshot->runtime.target;
	AUTO_FREE char *path = NULL;
	struct plan inner_plan = *plan;
	struct remote_call remote;

	if (!library_check(target, err) || !check_anchor(target, anchor, err) ||
	    !pid_namespace_to_inner(&inner_plan, err) ||
	    (!anchor->self && !(path = library_find(err))))
		return false;
	if (!remote_call_begin(&remote, runner, snapshot, err))
		return false;

	bool ok = (anchor->self ||
		   open_agent(&remote, target, path, anchor, err)) &&
		  start_helper(&remote, &inner_plan, anchor, err);

	if (!ok && !remote.broken && !anchor->table &&
	    close_agent(&remote, target, anchor, IGNORE_ERROR))
		*anchor = (struct table_anchor){ 0 };
	return remote_call_end(&remote, ok ? err : IGNORE_ERROR) && ok;
}

bool inject_unload(struct runner *runner, struct snapshot *snapshot,
		   const struct table_anchor *anchor, struct error *err)
{
	struct table_anchor now;
	struct remote_call remote;
	uint64_t result;

	if (!check_anchor(snapshot->runtime.target, anchor, err) ||
	    !remote_call_begin(&remote, runner, snapshot, err))
		return false;

	bool ok = read_anchor(&remote, anchor->self, &now, err) &&
		  remote_call_run(&remote, CALL(now.end), &result, err) &&
		  close_agent(&remote, snapshot->runtime.target, &now, err);

	return remote_call_end(&remote, ok ? err : IGNORE_ERROR) && ok;
}
