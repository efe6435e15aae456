/* st_info. */
#include "commands/command.h"
#include "config.h"

enum { FIRST_LINE_MEMBERS = 6 };

static bool starts_struct(const struct runtime_build *build, size_t at)
{
	return at == 0 ||
	       !string_is(build->members[at].type, build->members[at - 1].type);
}

static const char *slot_name(const struct arch *arch, size_t slot)
{
	uint8_t reg = arch->context.regs[slot];

	return reg == REG_NONE ? NULL : arch->names[reg];
}

static const char *target_kind_name(const struct target *target)
{
	static const char *const names[] = { "core", "process", "remote" };

	return names[target->kind];
}

static const char *variant_name(const struct runtime *runtime)
{
	return runtime->thread_local ? "thread-local" : "global";
}

static void write_layout(const struct runtime *runtime, struct text *out)
{
	const struct arch *arch = runtime->target->arch;
	struct runtime_build build = runtime_build(runtime);

	text_printf(out, "Offsets:    %s; a coroutine is %u bytes",
		    build.inferred ? "inferred, and checked against memory"
				   : "from DWARF",
		    build.coro_size);
	for (size_t i = 0; i < COUNT_OF(build.members); i++) {
		const struct runtime_member *member = &build.members[i];

		if (!member->present)
			continue;
		if (starts_struct(&build, i))
			text_printf(out, "\n  %-11s", member->type);
		else if (i == FIRST_LINE_MEMBERS)
			text_printf(out, ",\n  %-11s", "");
		else
			text_add(out, ",");
		text_printf(out, " %s %u", member->name, member->offset);
	}
	text_add(out, "\nContext:   ");
	for (size_t slot = 0; slot < arch->context.count; slot++)
		text_printf(out, " %s", slot_name(arch, slot) ?: "-");
	text_add(out, "\n");
}

static void write_schedulers(const struct runtime *runtime, struct text *out)
{
	text_printf(out, "Schedulers: %zu, %s\n", runtime->schedulers.count,
		    variant_name(runtime));
	array_each (scheduler, &runtime->schedulers) {
		text_printf(out, "  %#" PRIx64, scheduler->address);
		if (scheduler->thread)
			text_printf(out, " on tid %d", scheduler->thread->tid);
		text_printf(out, ": %zu coroutine%s", scheduler->count,
			    plural(scheduler->count));
		if (scheduler->current)
			text_printf(out, ", current %#" PRIx64,
				    scheduler->current);
		text_add(out, "\n");
	}
}

static void write_info(const struct runtime *runtime, struct text *out)
{
	const struct target *target = runtime->target;

	text_printf(out, "stplugin:   %s\n", PACKAGE_VERSION);
	text_printf(out, "Target:     %s, pid %d, %zu OS thread%s\n",
		    target_kind_name(target), target->pid,
		    target->threads.count, plural(target->threads.count));
	text_printf(out, "ABI:        %s, %s-endian\n", target->arch->name,
		    target->big_endian ? "big" : "little");
	text_add_between(out, "Library:    State Threads in ",
			 runtime->module ? runtime->module->path
					 : "an unknown module",
			 "");
	text_printf(out, ", built %s -DDEBUG\n",
		    runtime_build(runtime).has_list ? "with" : "without");
	text_printf(out, "Found by:   %s\n",
		    runtime->searched ? "a search of memory for their shape"
				      : "the list of coroutines");
	write_layout(runtime, out);
	write_schedulers(runtime, out);
}

/* A coroutine's own members stand under "offsets"; the rest by struct. */
static void emit_layout(const struct runtime *runtime, struct emitter *to)
{
	const struct arch *arch = runtime->target->arch;
	struct runtime_build build = runtime_build(runtime);
	size_t structs = 0;

	emit_string(to, "layout", build.inferred ? "inferred" : "dwarf");
	emit_bool(to, "searched", runtime->searched);
	emit_integer(to, "thread_size", build.coro_size);
	emit_object(to, "offsets");
	for (size_t i = 0; i < COUNT_OF(build.members); i++) {
		const struct runtime_member *member = &build.members[i];

		if (i && starts_struct(&build, i)) {
			if (structs++)
				emit_end(to);
			emit_object(to, member->type);
		}
		emit_integer_if(to, member->name, member->present,
				member->offset);
	}
	emit_end(to);
	emit_end(to);
	emit_array(to, "saved_registers");
	for (size_t slot = 0; slot < arch->context.count; slot++)
		emit_string(to, NULL, slot_name(arch, slot));
	emit_end(to);
}

static void emit_info(const struct runtime *runtime, struct emitter *to)
{
	const struct target *target = runtime->target;

	emit_string(to, "version", PACKAGE_VERSION);
	emit_string(to, "target", target_kind_name(target));
	emit_known_integer(to, "pid", target->pid);
	emit_string(to, "abi", target->arch->name);
	emit_string(to, "byte_order", target->big_endian ? "big" : "little");
	emit_string(to, "library",
		    runtime->module ? runtime->module->path : NULL);
	emit_string(to, "variant", variant_name(runtime));
	emit_bool(to, "debug_build", runtime_build(runtime).has_list);
	emit_layout(runtime, to);
	emit_array(to, "schedulers");
	array_each (scheduler, &runtime->schedulers) {
		emit_object(to, NULL);
		emit_address(to, "address", scheduler->address);
		emit_known_integer(to, "tid",
				   scheduler->thread ? scheduler->thread->tid
						     : 0);
		emit_integer(to, "total", scheduler->count);
		emit_known_address(to, "current", scheduler->current);
		emit_known_address(to, "idle", scheduler->idle);
		emit_end(to);
	}
	emit_end(to);
}

static bool run(struct request *request, struct error *err)
{
	if (!request_limit_operands(request, 0, err) ||
	    !request_snapshot(request, 0, err))
		return false;
#ifndef HAVE_LIBIBERTY
	warnings_add(&request->warnings,
		     "C++ names may stay mangled: install libiberty-dev and "
		     "build stplugin again");
#endif
	if (request->emitter)
		emit_info(&request->snapshot.runtime, request->emitter);
	else
		write_info(&request->snapshot.runtime, request->text);
	return true;
}

const struct command command_info = {
	.name = "st_info",
	.summary = "Show what was detected about State Threads, and how.",
	.description =
		"It gives the ABI, the module that holds the library and how that was built, the\n"
		"offsets of its struct members, the registers in a saved context, and the\n"
		"schedulers.",
	.stop_scope = STOP_SCOPE_STATES,
	.run = run,
};
