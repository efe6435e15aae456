/* Finding the module that holds State Threads, and how it was built. */
#include "coro/runtime.h"

#include "base/interrupt.h"
#include "coro/st/circular_list.h"
#include "coro/st/schedulers.h"
#include "coro/st/structs.h"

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
		if (module_symbol_named(module, coro_functions[FUNCTION_CREATE],
					&function))
			return module;
	return NULL;
}

/* If ST has no DWARF, avoid searching all the program's DWARF for its types. */
static bool may_have_dwarf(const struct module *module)
{
	struct symbol function;
	Dwarf_Die unit;

	return !module_symbol_named(module, coro_functions[FUNCTION_CREATE],
				    &function) ||
	       unit_at(module_debug_image(module),
		       function.address - module->bias, &unit);
}

static bool explain_absence(const struct runtime *runtime, struct error *err)
{
	if (runtime->damaged)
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

/* Reuse the earlier search only if a count can show that it is out of date. */
static bool reuse_known(struct runtime *runtime, const struct runtime *known)
{
	runtime->module = known->module;
	runtime->variables = known->variables;
	runtime->layout = known->layout;
	if (!known->searched ||
	    (!known->variables.active.name && !runtime->target->running_now))
		return true;
	runtime->searched = runtime->search_is_old = true;
	array_each (shape, &known->shapes)
		if (!array_add(&runtime->shapes, *shape))
			return false;
	return true;
}

void runtime_keep(struct runtime *known, struct runtime *runtime)
{
	runtime_fini(known);
	*known = *runtime;
	memset(&known->schedulers, 0, sizeof(known->schedulers));
	memset(&runtime->shapes, 0, sizeof(runtime->shapes));
}

bool runtime_init(struct runtime *runtime, const struct runtime *known,
		  struct error *err)
{
	const struct scheduler_variables *variables = &runtime->variables;
	struct target *target = runtime->target;

	runtime->damaged = target->truncated || target->threads_lost ||
			   target->memory_lost;
	if (!known)
		read_files(runtime);
	else if (!reuse_known(runtime, known))
		return error_no_memory(err);
	if (!interrupt_check(err) || !schedulers_find(runtime, err))
		return false;
	runtime->absent = !runtime->schedulers.count;
	if (runtime->absent)
		return explain_absence(runtime, err);
	if (runtime->memory_missing)
		runtime_warn_damage(runtime,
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

bool runtime_owns_function(const char *name)
{
	return coro_public_function(name) || string_starts(name, "_st_") ||
	       symbol_name_is(name, "heap_insert") ||
	       symbol_name_is(name, "heap_delete");
}

bool runtime_is_sync_function(const char *name)
{
	return string_starts_any(name, "st_cond_", "st_mutex_");
}

bool runtime_is_scheduling_function(const char *name)
{
	return runtime_is_sync_function(name) ||
	       string_starts_any(name, "_st_cond_", "_st_md_cxt_",
				 "_st_vp_schedule", "st_thread_yield",
				 "_st_switch_", "_st_clist_", "st_clist_",
				 "_st_iterate_threads");
}

bool runtime_may_be_in(const struct target *target)
{
	struct symbol symbol;

	array_each (module, &target->modules)
		if (module_symbol_named(module, coro_functions[FUNCTION_CREATE],
					&symbol) ||
		    module_symbol_named(module, "_st_this_vp", &symbol))
			return true;
	return !module_has_symbols(target_program(target));
}

bool runtime_each_free_stack(const struct runtime *runtime, range_visit *visit,
			     void *context, struct error *err)
{
	struct symbol head;
	struct symbol vp;

	if (!runtime->module ||
	    !module_symbol_named(runtime->module, "_st_free_stacks", &head) ||
	    !module_symbol_named(runtime->module, "_st_this_vp", &vp))
		return true;
	array_each (scheduler, &runtime->schedulers) {
		uint64_t block =
			head.thread_local ? scheduler->address - vp.address : 0;
		struct list_walk list = list_walk_start(
			runtime->target, block + head.address, LIST_FORWARD);

		while (!interrupt_pending && list_walk_next(&list)) {
			uint64_t record =
				list.at - runtime->layout.at[STACK_LINKS];
			uint64_t low;
			uint64_t high;

			if (runtime_read(runtime, record, STACK_VADDR, &low) &&
			    runtime_read(runtime, record, STACK_TOP, &high) &&
			    high - low <= INT32_MAX &&
			    !visit(context, low, high, err))
				return false;
		}
	}
	return interrupt_check(err);
}

struct shape_layout runtime_shape_layout(const struct runtime *runtime)
{
	return (struct shape_layout){
		.word_size = runtime->target->arch->word_size,
		.self_pointer_at = runtime->layout.at[THREAD_PRIVATE_DATA],
		.context_at = runtime->layout.at[THREAD_CONTEXT],
		.size = runtime->layout.thread_size,
	};
}

struct runtime_build runtime_build(const struct runtime *runtime)
{
	const struct layout *layout = &runtime->layout;
	struct runtime_build build = { layout->has_list, layout->inferred,
				       .coro_size = layout->thread_size };

	for (enum field field = 0; field < FIELD_COUNT; field++)
		build.members[field] = (struct runtime_member){
			field_names[field].type, field_names[field].member,
			layout->has_list || !field_is_of_list(field),
			layout->at[field]
		};
	return build;
}
