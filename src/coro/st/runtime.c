#include "coro/runtime.h"

#include "base/interrupt.h"
#include "base/util.h"
#include "coro/st/schedulers.h"

static bool has_variables(const struct module *module,
			  struct scheduler_variables *out)
{
	struct scheduler_variables found = { 0 };

	if (!module_symbol_named(module, "_st_this_vp", &found.vp) ||
	    !module_symbol_named(module, "_st_this_thread", &found.current))
		return false;
	module_symbol_named(module, "_st_active_count", &found.active);
	*out = found;
	return true;
}

/* A stripped library hides the variables, and still exports its functions. */
static const struct module *find_module(const struct target *target,
					struct scheduler_variables *variables)
{
	const struct module *program = target_program(target);
	struct symbol function;

	if (program && has_variables(program, variables))
		return program;
	array_each (module, &target->modules)
		if (module != program && has_variables(module, variables))
			return module;
	array_each (module, &target->modules)
		if (module_symbol_named(module, "st_thread_create", &function))
			return module;
	return NULL;
}

/* Spares a large program the search of all its DWARF for types it lacks. */
static bool may_have_dwarf(const struct module *module)
{
	struct symbol function;
	Dwarf_Die unit;

	return !module_symbol_named(module, "st_thread_create", &function) ||
	       unit_at(module_debug_image(module),
		       function.address - module->bias, &unit);
}

static bool explain_absence(const struct runtime *runtime, struct error *err)
{
	if (runtime->target->warnings->damage)
		return error_set(err,
				 "no coroutine is left in what can be read");

	/* The kernel does not dump memory that has never been written. */
	if (runtime->module)
		return error_set(
			err,
			"the program has not called st_init yet, so it has no "
			"coroutines%s",
			runtime->memory_missing
				? " (or its data was filtered out of the core)"
				: "");

	bool stripped = !module_has_symbols(target_program(runtime->target));

	return error_set(err,
			 "this program does not use State Threads%s: no module "
			 "has its symbols, and no memory holds a coroutine",
			 stripped ? ", or has not called st_init yet" : "");
}

static void read_files(struct runtime *runtime)
{
	const struct module *module =
		find_module(runtime->target, &runtime->variables);

	runtime->module = module;
	if (module && may_have_dwarf(module) &&
	    !layout_from_dwarf(runtime->target->arch, module, &runtime->layout))
		runtime->layout = (struct layout){ 0 };
	target_check_files(runtime->target);
}

/* Only a count can show that coroutines have come since those shapes. */
static bool recall(struct runtime *runtime, const struct runtime *known)
{
	runtime->module = known->module;
	runtime->variables = known->variables;
	runtime->layout = known->layout;
	if (!known->searched ||
	    (!known->variables.active.name && !runtime->target->running_now))
		return true;
	runtime->searched = runtime->shapes_are_old = true;
	array_each (shape, &known->shapes)
		if (!array_add(&runtime->shapes, *shape))
			return false;
	return true;
}

void runtime_keep(struct runtime *kept, struct runtime *runtime)
{
	runtime_fini(kept);
	*kept = *runtime;
	memset(&kept->schedulers, 0, sizeof(kept->schedulers));
	memset(&runtime->shapes, 0, sizeof(runtime->shapes));
	runtime->target->known = kept;
}

bool runtime_init(struct runtime *runtime, struct target *target,
		  struct error *err)
{
	const struct scheduler_variables *variables = &runtime->variables;

	*runtime = (struct runtime){ .target = target };
	if (!target->known)
		read_files(runtime);
	else if (!recall(runtime, target->known))
		return error_no_memory(err);
	if (!interrupt_check(err) || !schedulers_find(runtime, variables, err))
		return false;
	runtime->absent = !runtime->schedulers.count;
	if (runtime->absent)
		return explain_absence(runtime, err);
	if (runtime->memory_missing)
		warnings_add_damage(target->warnings,
				    "the memory of a scheduler is missing");

	const struct module *holder =
		target_module_at(target, runtime->schedulers.items[0].address);

	runtime->thread_local =
		variables->vp.name ? variables->vp.thread_local : !holder;
	if (!runtime->module)
		runtime->module = holder;
	return true;
}

void runtime_fini(struct runtime *runtime)
{
	array_fini(&runtime->schedulers);
	array_fini(&runtime->shapes);
}

struct scheduler *runtime_scheduler_at(struct runtime *runtime,
				       uint64_t address)
{
	array_each (scheduler, &runtime->schedulers)
		if (scheduler->address == address)
			return scheduler;
	return NULL;
}

bool runtime_owns_function(const char *name)
{
	return string_starts(name, "st_") || string_starts(name, "_st_") ||
	       symbol_name_is(name, "heap_insert") ||
	       symbol_name_is(name, "heap_delete");
}
