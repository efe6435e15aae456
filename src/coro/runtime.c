#include "coro/runtime.h"

#include "base/interrupt.h"
#include "base/util.h"
#include "coro/coro.h"
#include "target/tls.h"

/* Addresses, or offsets into a thread's block. */
struct variables {
	struct symbol vp, current, active;
};

static bool find_variables(const struct module *module, struct variables *out)
{
	*out = (struct variables){ 0 };
	if (!module_symbol_named(module, "_st_this_vp", &out->vp) ||
	    !module_symbol_named(module, "_st_this_thread", &out->current))
		return false;
	module_symbol_named(module, "_st_active_count", &out->active);
	return true;
}

static const struct module *find_module(const struct target *target,
					struct variables *variables)
{
	array_each (module, &target->modules)
		if (module->is_program && find_variables(module, variables))
			return module;
	array_each (module, &target->modules)
		if (!module->is_program && find_variables(module, variables))
			return module;
	return NULL;
}

/* BLOCK is where the variables' addresses count from. */
static bool read_scheduler(const struct runtime *runtime,
			   const struct variables *variables, uint64_t block,
			   struct scheduler *out)
{
	struct target *target = runtime->target;
	uint64_t vp = block + variables->vp.address;
	uint64_t active;

	*out = (struct scheduler){ .address = vp, .active = -1 };
	if (variables->active.name &&
	    target_read_uint(target, block + variables->active.address, 4,
			     &active))
		out->active = (int32_t)active;
	return target_read_word(target, block + variables->current.address,
				&out->current) &&
	       runtime_read(runtime, vp, VP_IDLE_THREAD, &out->idle) &&
	       target_read_uint(target, vp + runtime->layout.at[VP_LAST_CLOCK],
				8, &out->clock);
}

/* The idle coroutine was on the run queue once, and still points at it. */
static bool is_recognisable(const struct runtime *runtime,
			    const struct scheduler *scheduler)
{
	uint64_t link;

	return runtime_read(runtime, scheduler->idle, THREAD_LINKS, &link) &&
	       link == scheduler->address + runtime->layout.at[VP_RUN_Q];
}

/* Add the scheduler of THREAD, or the global one where THREAD is NULL. */
static bool add_scheduler(struct runtime *runtime,
			  const struct variables *variables,
			  const struct os_thread *thread, struct error *err)
{
	struct target *target = runtime->target;
	uint64_t blocks[TLS_BLOCKS_MAX] = { 0 };
	size_t count =
		thread ? tls_candidates(target, thread, runtime->module, blocks)
		       : 1;
	bool certain = !thread || runtime->module->is_program;

	for (size_t i = 0; i < count; i++) {
		struct scheduler scheduler;

		if (!read_scheduler(runtime, variables, blocks[i],
				    &scheduler)) {
			runtime->memory_missing |= certain;
			continue;
		}
		if (!scheduler.current || !scheduler.idle ||
		    (!certain && !is_recognisable(runtime, &scheduler)))
			continue;
		scheduler.thread = thread;
		return array_add(&runtime->schedulers, scheduler) ||
		       error_no_memory(err);
	}
	return true;
}

static bool find_schedulers(struct runtime *runtime,
			    const struct variables *variables,
			    struct error *err)
{
	if (!runtime->thread_local)
		return add_scheduler(runtime, variables, NULL, err);
	array_each (thread, &runtime->target->threads)
		if (!add_scheduler(runtime, variables, thread, err))
			return false;
	return true;
}

bool runtime_init(struct runtime *runtime, struct target *target,
		  struct error *err)
{
	struct variables variables = { 0 };

	*runtime = (struct runtime){
		.target = target,
		.module = find_module(target, &variables),
	};
	if (!runtime->module)
		return error_set(err, "this program does not use State "
				      "Threads, or its symbols are missing: no "
				      "module defines _st_this_vp");
	runtime->thread_local = variables.vp.thread_local;

	if (!layout_from_dwarf(target->arch, runtime->module, &runtime->layout))
		return interrupt_check(err) &&
		       error_set(err,
				 "%s has no debug information for State "
				 "Threads",
				 runtime->module->path);
	if (!runtime->layout.has_list)
		return error_set(err, "State Threads was built without "
				      "-DDEBUG, so it keeps no list");
	if (!find_schedulers(runtime, &variables, err))
		return false;
	if (runtime->schedulers.count && runtime->memory_missing)
		caveats_missing(
			target->caveats,
			"the memory of some thread's scheduler is missing");
	if (runtime->schedulers.count)
		return true;
	if (target->caveats->incomplete)
		return error_set(err, "no scheduler can be read");
	/* The kernel does not dump memory that has never been written. */
	return error_set(err,
			 "the program has not called st_init yet, so it has no "
			 "coroutines%s",
			 runtime->memory_missing
				 ? " (or its data was filtered out of the core)"
				 : "");
}

void runtime_fini(struct runtime *runtime)
{
	array_fini(&runtime->schedulers);
}

bool runtime_owns_function(const char *name)
{
	return string_starts(name, "st_") || string_starts(name, "_st_") ||
	       symbol_name_is(name, "heap_insert") ||
	       symbol_name_is(name, "heap_delete");
}
