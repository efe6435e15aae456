#include "pmu/caller.h"

#include "base/clock.h"
#include "base/util.h"
#include "pmu/safe_point.h"

#include <sys/mman.h>

enum {
	SCRATCH_SIZE = 1 << 19
};

static const uint64_t PATIENCE_NS = 10 * SECOND;

static volatile sig_atomic_t deferred;

uint64_t caller_function(const struct target *target, const char *name)
{
	static const char *const libraries[] = { "libc.so.6", "libc-2.",
						 "libdl", "libpthread" };
	struct symbol symbol;

	array_each (module, &target->modules)
		for (size_t i = 0; i < COUNT_OF(libraries); i++)
			if (string_starts(path_name(module->path),
					  libraries[i]) &&
			    module_symbol_named(module, name, &symbol))
				return symbol.address;
	return 0;
}

static bool has_returned(const struct caller *caller, uint64_t *result)
{
	struct machine_place place;

	if (caller->runner->stop != STOP_TRAP ||
	    caller->runner->tid != caller->tid ||
	    !machine_where(caller->tid, &place) ||
	    place.pc != caller->return_to)
		return false;
	*result = place.result;
	return true;
}

static bool call(struct caller *caller, uint64_t function,
		 const uint64_t arguments[MACHINE_ARGUMENTS], uint64_t *result,
		 struct error *err)
{
	struct runner *runner = caller->runner;

	if (!machine_call(caller->tid, function, arguments, caller->sp,
			  caller->return_to))
		return error_set(err, "cannot set up a call: %m");
	caller->broken = true;
	if (!runner->control->forget_registers(err))
		return false;
	do {
		if (!runner_run(runner, 0,
				(struct alarm){ .after_ns = PATIENCE_NS }, err))
			return false;
		if (runner->stop == STOP_TIME)
			return error_set(err, "a call did not return");
		if (runner->stop < STOP_SIGNAL)
			continue;
		if (runner->tid == caller->tid)
			runner->control->drop_signal(err);
		else
			runner_keep(runner);
		return error_set(err, "the program %s during a call",
				 runner->exited ? "exited" : "got a signal");
	} while (!has_returned(caller, result));
	caller->broken = false;
	return true;
}

bool caller_call(struct caller *caller, uint64_t function, uint64_t first,
		 uint64_t second, uint64_t *result, struct error *err)
{
	return call(caller, function,
		    (uint64_t[MACHINE_ARGUMENTS]){ first, second }, result,
		    err);
}

static void defer(int signal)
{
	deferred = signal;
}

static bool add_scratch(struct caller *caller, uint64_t function,
			struct error *err)
{
	const uint64_t arguments[MACHINE_ARGUMENTS] = {
		0,
		SCRATCH_SIZE,
		PROT_READ | PROT_WRITE,
		MAP_PRIVATE | MAP_ANONYMOUS,
		-1,
	};
	uint64_t address;

	if (!call(caller, function, arguments, &address, err))
		return false;
	if (address == UINT64_MAX)
		return error_set(err, "the program can map no more memory");
	caller->scratch = address;
	caller->sp = address + SCRATCH_SIZE;
	return true;
}

bool caller_begin(struct caller *caller, struct runner *runner,
		  struct snapshot *snapshot, struct error *err)
{
	const struct target *target = snapshot->runtime.target;
	const struct control *control = runner->control;
	uint64_t map = caller_function(target, "mmap");
	struct sigaction deferring = { .sa_handler = defer };
	struct machine_place place;
	struct error later;

	*caller =
		(struct caller){ .runner = runner,
				 .return_to = target->entry,
				 .munmap = caller_function(target, "munmap") };
	if (target->arch != machine_arch || !map || !caller->munmap)
		return error_set(err, "functions can be called only in x86-64 "
				      "programs that load the GNU C library");
	if (!control->may_call())
		return error_set(err, "`set may-call-functions` is off");
	if (!safe_point_reach(runner, snapshot, &caller->tid, err))
		return false;
	if (!machine_save(caller->tid, &caller->saved) ||
	    !machine_where(caller->tid, &place))
		return error_set(err, "cannot read the registers: %m");
	caller->sp = caller->own_sp = place.sp;

	/* On these the debugger detaches, which must wait for the registers. */
	sigaction(SIGTERM, &deferring, &caller->on_term);
	sigaction(SIGHUP, &deferring, &caller->on_hangup);
	if (control->mute(true, err) &&
	    control->break_at(&caller->return_to, 1, err) &&
	    add_scratch(caller, map, err))
		return true;
	caller_end(caller, &later);
	return false;
}

bool caller_end(struct caller *caller, struct error *err)
{
	const struct control *control = caller->runner->control;
	uint64_t result;
	bool ok = true;

	caller->sp = caller->own_sp;
	if (caller->scratch && !caller->broken)
		ok = caller_call(caller, caller->munmap, caller->scratch,
				 SCRATCH_SIZE, &result, err);
	if (!caller->runner->exited &&
	    !machine_restore(caller->tid, &caller->saved))
		ok = error_set(err, "cannot restore the registers: %m");
	ok &= control->forget_registers(err);
	ok &= control->break_at(NULL, 0, err);
	ok &= control->mute(false, err);

	sigaction(SIGTERM, &caller->on_term, NULL);
	sigaction(SIGHUP, &caller->on_hangup, NULL);
	if (deferred)
		raise(deferred);
	deferred = 0;
	return ok;
}
