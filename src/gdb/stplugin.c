#include "gdb/stplugin.h"

#include "base/interrupt.h"
#include "commands/complete.h"
#include "commands/help.h"
#include "config.h"
#include "gdb/current.h"
#include "gdb/detours.h"
#include "gdb/dialect.h"
#include "gdb/gdb.h"
#include "gdb/hooks.h"
#include "gdb/old_versions.h"
#include "gdb/palette.h"
#include "gdb/run_control.h"
#include "gdb/served.h"
#include "gdb/switch.h"
#include "gdb/target.h"
#include "gdb/threads.h"
#include "gdb/values.h"

static bool execute(const char *command, struct text *capture,
		    struct error *err)
{
	return capture ? gdb_capture(capture, err, "%s", command)
		       : gdb_execute(err, "%s", command);
}

static const struct debugger debugger = {
	.execute = execute,
	.source = gdb_source,
	.thread_number = gdb_threads_number_of,
	.connect = gdb_served_connect,
	.read_frame = gdb_threads_read_level,
	.select_frame = gdb_threads_select_frame,
	.bind = gdb_values_bind,
	.evaluate = gdb_evaluate,
	.switched = gdb_switch_coroutine,
	.enter = gdb_switch_enter,
	.print_frames = gdb_switch_print_frames,
	.leave = gdb_switch_leave,
	.hazard = gdb_switch_hazard,
	.keep_object = gdb_values_keep,
	.show_with_object = gdb_values_show,
};

static void keep_quiet(void)
{
	gdb_divert(true);
}

static void note_runtime(const struct runtime *runtime)
{
	if (runtime->target->kind == TARGET_PROCESS && !gdb_dialect->is_old &&
	    !gdb_switch_coroutine())
		gdb_current_define(runtime);
}

static struct frontend gdb_frontend = {
	.note_runtime = note_runtime,
	.attach = gdb_target_attach,
	.screen.print = gdb_print_answer,
	.screen.print_aside = gdb_warn,
	.palette = gdb_palette,
	.width = gdb_terminal_width,
	.keep_quiet = keep_quiet,
	.debugger = &debugger,
	.control = &gdb_control,
};

static struct text result;

static bool prepare(struct error *err)
{
	if (!gdb_dialect_learn(err))
		return false;
	if (gdb_dialect->is_old)
		gdb_frontend.debugger = &gdb_old_debugger;
	return true;
}

static void write_overview(struct text *out)
{
	text_add(
		out,
		"List the commands for State Threads' coroutines.\n"
		"Start with st_doctor. `help COMMAND` describes each of these:\n\n");
	help_write_commands(true, out);
}

static bool print_overview(struct error *err)
{
	AUTO_TEXT struct text text = { 0 };

	write_overview(&text);
	return gdb_print(text_string(&text), text.length, err);
}

const char *stplugin_commands(void)
{
	text_clear(&result);
	for (const struct command *const *at = commands; *at; at++) {
		text_printf(&result, "STACK\n%s\n", (*at)->name);
		help_write(*at, &result);
		text_add(&result, "\f");
	}
	text_add(&result, "SUPPORT\n" PACKAGE_NAME "\n");
	write_overview(&result);
	text_add(
		&result,
		"\fMAINTENANCE\n" GDB_HOOK_COMMAND "\n"
		"End the switch that st_bt made.\n"
		"The hooks of the commands that resume the target call this.\n");
	return result.failed ? "" : result.data;
}

/* Only to define $st_current. A program without symbols is not searched. */
static void look_at_process(void)
{
	CLEANUP(warnings_fini) struct warnings warnings = { 0 };
	struct runtime runtime = { .target = target_new(&warnings,
							IGNORE_ERROR) };
	bool is_native = false;

	if (runtime.target && !gdb_dialect->is_old &&
	    gdb_dialect_is_native(&is_native, IGNORE_ERROR) && is_native &&
	    gdb_target_attach(runtime.target, IGNORE_ERROR) &&
	    module_has_symbols(target_program(runtime.target)) &&
	    runtime_may_be_in(runtime.target) &&
	    runtime_init(&runtime, NULL, IGNORE_ERROR))
		note_runtime(&runtime);
	runtime_fini(&runtime);
	target_free(runtime.target);
}

static bool run_hook(const char *argument, struct error *err)
{
	if (string_is(argument, GDB_HOOK_STOPPED))
		return gdb_switch_on_stop(err);
	if (string_is(argument, GDB_HOOK_RESUMES))
		return gdb_switch_on_resume(err);
	if (!string_is(argument, GDB_HOOK_LOADED))
		return gdb_switch_leave(err);
	look_at_process();
	return true;
}

static bool run(const char *name, const char *line, struct emitter *emitter,
		struct error *err)
{
	const struct command *command = command_find(name);

	if (string_is(name, GDB_HOOK_COMMAND))
		return run_hook(line, err);
	if (string_is(name, PACKAGE_NAME))
		return print_overview(err);
	if (!command)
		return error_usage(err, "stplugin has no such command");
	if (gdb_dialect->is_old && !gdb_old_check(command, err))
		return false;
	if (gdb_control_is_busy())
		return error_set(err, "%s cannot run inside a pmu command",
				 name);

	/* An accidental Enter should not print thirty thousand lines again. */
	return gdb_execute(err, "dont-repeat") &&
	       command_run(&gdb_frontend, command, line, emitter, err);
}

const char *stplugin_run(stplugin_glue *glue, const char *name,
			 const char *line, struct emitter *emitter)
{
	struct interrupt_guard guard;
	struct error err;

	gdb_use_glue(glue);
	interrupt_catch(&guard);

	/* st_apply may run another command of ours. */
	bool was_diverted = gdb_divert(false);
	bool ok = prepare(&err) && run(name, line, emitter, &err) &&
		  interrupt_check(&err);

	gdb_divert(was_diverted);
	interrupt_release(&guard);
	if (gdb_dialect->is_old)
		gdb_old_note_outcome(ok);
	if (ok)
		return NULL;

	/* The message may have been cut inside a character. */
	text_clear(&result);
	text_add_printable_lines(&result, err.text);
	return result.length ? result.data : "out of memory";
}

const char *stplugin_complete(stplugin_glue *glue, const char *name,
			      const char *line, const char *word)
{
	const struct command *command = command_find(name);
	AUTO_TEXT struct text found = { 0 };
	struct interrupt_guard guard;

	if (!command)
		return "";
	gdb_use_glue(glue);
	interrupt_catch(&guard);

	size_t typed = prepare(IGNORE_ERROR)
			       ? complete(&gdb_frontend, command, line, &found)
			       : 0;

	interrupt_release(&guard);

	/* GDB also breaks words at dashes and slashes, so skip up to there. */
	size_t skip = typed > strlen(word) ? typed - strlen(word) : 0;

	text_clear(&result);
	for (char *rest = found.data, *choice; (choice = gdb_next_line(&rest));)
		text_printf(&result, "%s\n", choice + skip);
	return text_string(&result);
}

const char *stplugin_unwind(stplugin_glue *glue, uint64_t sp, uint64_t pc)
{
	gdb_use_glue(glue);
	return gdb_detours_describe(sp, pc);
}
