#include "pmu/inject.h"

#include "base/text.h"
#include "base/util.h"
#include "pmu/caller.h"
#include "pmu/libc.h"
#include "pmu/poke.h"
#include "target/proc_status.h"

#include <dlfcn.h>
#include <linux/capability.h>

_Static_assert(sizeof(struct plan) <= CALLER_DATA_SIZE, "a plan must fit");

static const char AGENT_NAME[] = "libstplugin-agent.so";

static bool has_perf_privilege(int tid)
{
	enum {
		PERFMON = 38
	};

	return proc_status_number(tid, "CapEff", 16) &
	       (UINT64_C(1) << PERFMON | UINT64_C(1) << CAP_SYS_ADMIN);
}

bool inject_would_see_less(const struct target *target)
{
	return has_perf_privilege(getpid()) &&
	       !has_perf_privilege(target->threads.items[0].tid);
}

/* Whether PATH, under each of the two prefixes, is one file. */
static bool is_same_file(int tid, const char *theirs, const char *ours,
			 const char *path)
{
	AUTO_TEXT struct text there = { 0 };
	AUTO_TEXT struct text here = { 0 };
	struct stat a;
	struct stat b;

	text_printf(&there, "/proc/%d%s%s", tid, theirs, path);
	text_printf(&here, "%s%s", ours, path);
	return stat(text_string(&there), &a) == 0 &&
	       stat(text_string(&here), &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

/* It lies beside our own library. */
static char *find_agent(void)
{
	AUTO_TEXT struct text path = { 0 };
	Dl_info self;

	if (!dladdr(AGENT_NAME, &self))
		return NULL;
	text_printf(&path, "%.*s%s",
		    (int)(path_name(self.dli_fname) - self.dli_fname),
		    self.dli_fname, AGENT_NAME);
	return realpath(text_string(&path), NULL);
}

static bool check_program(const struct target *target, struct error *err)
{
	if (!libc_function(target, "dlopen") ||
	    !libc_function(target, "pthread_create"))
		return error_set(err,
				 "the program is static, or has not loaded "
				 "glibc's dlopen and pthread_create");
	return is_same_file(target->threads.items[0].tid, "", "/proc/self",
			    "/ns/pid") ||
	       error_set(err, "the program is in a container");
}

/* Damage to the anchor must not make the program jump just anywhere. */
static bool check_anchor(const struct target *target,
			 const struct table_anchor *anchor, struct error *err)
{
	const struct module *agent = target_module_at(target, anchor->self);

	return !agent ||
	       (target_module_at(target, anchor->begin) == agent &&
		target_module_at(target, anchor->end) == agent) ||
	       error_set(err, "the agent there is damaged");
}

static bool refresh(const struct caller *caller, uint64_t address,
		    struct table_anchor *anchor, struct error *err)
{
	struct table_anchor now;

	if (!peek(caller->runner->memory, address, &now, sizeof(now)) ||
	    now.self != address)
		return error_set(err, "the agent has not started");
	*anchor = now;
	return true;
}

static bool open_agent(struct caller *caller, const struct target *target,
		       const char *path, struct table_anchor *anchor,
		       struct error *err)
{
	static const char name[] = "stplugin_anchor";
	int memory = caller->runner->memory;
	uint64_t handle;
	uint64_t address;

	if (!poke(memory, caller->scratch, path, strlen(path) + 1, err) ||
	    !caller_call(caller, libc_function(target, "dlopen"),
			 caller->scratch, RTLD_NOW | RTLD_LOCAL, &handle, err))
		return false;
	if (!handle)
		return error_set(err,
				 "the program cannot load %s, which its user "
				 "must be able to read",
				 path);

	anchor->handle = handle;
	return poke(memory, caller->scratch, name, sizeof(name), err) &&
	       caller_call(caller, libc_function(target, "dlsym"), handle,
			   caller->scratch, &address, err) &&
	       refresh(caller, address, anchor, err);
}

static bool start_helper(struct caller *caller, const struct plan *plan,
			 struct table_anchor *anchor, struct error *err)
{
	uint64_t cause;

	if (!refresh(caller, anchor->self, anchor, err))
		return false;
	if (anchor->plan_size != sizeof(*plan))
		return error_set(err, "the agent there is of another release");
	if ((anchor->table &&
	     !caller_call(caller, anchor->end, 0, 0, &cause, err)) ||
	    !poke(caller->runner->memory, caller->scratch, plan, sizeof(*plan),
		  err) ||
	    !caller_call(caller, anchor->begin, caller->scratch, false, &cause,
			 err))
		return false;
	if (cause)
		return error_set(err, "the program cannot start a thread: %s",
				 strerror((int)cause));
	return refresh(caller, anchor->self, anchor, err);
}

static bool close_agent(struct caller *caller, const struct target *target,
			const struct table_anchor *anchor, struct error *err)
{
	uint64_t result;

	return !anchor->handle ||
	       caller_call(caller, libc_function(target, "dlclose"),
			   anchor->handle, 0, &result, err);
}

bool inject_load(struct runner *runner, struct snapshot *snapshot,
		 const struct plan *plan, struct table_anchor *anchor,
		 struct error *err)
{
	const struct target *target = snapshot->runtime.target;
	AUTO_FREE char *path = find_agent();
	struct caller caller;
	struct error later;

	if (!check_program(target, err) || !check_anchor(target, anchor, err))
		return false;
	if (!anchor->self && !path)
		return error_set(err, "%s is not installed", AGENT_NAME);
	if (!anchor->self &&
	    !is_same_file(target->threads.items[0].tid, "/root", "", path))
		return error_set(err, "the program cannot see %s", path);
	if (!caller_begin(&caller, runner, snapshot, err))
		return false;

	bool ok = (anchor->self ||
		   open_agent(&caller, target, path, anchor, err)) &&
		  start_helper(&caller, plan, anchor, err);

	if (!ok && !caller.broken && !anchor->table &&
	    close_agent(&caller, target, anchor, &later))
		*anchor = (struct table_anchor){ 0 };
	return caller_end(&caller, ok ? err : &later) && ok;
}

bool inject_unload(struct runner *runner, struct snapshot *snapshot,
		   const struct table_anchor *anchor, struct error *err)
{
	struct table_anchor now;
	struct caller caller;
	struct error later;
	uint64_t result;

	if (!check_anchor(snapshot->runtime.target, anchor, err) ||
	    !caller_begin(&caller, runner, snapshot, err))
		return false;

	bool ok = refresh(&caller, anchor->self, &now, err) &&
		  caller_call(&caller, now.end, 0, 0, &result, err) &&
		  close_agent(&caller, snapshot->runtime.target, &now, err);

	return caller_end(&caller, ok ? err : &later) && ok;
}
