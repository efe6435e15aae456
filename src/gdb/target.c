#include "gdb/target.h"

#include "base/interrupt.h"
#include "gdb/current.h"
#include "gdb/dialect.h"
#include "gdb/fetch.h"
#include "gdb/files.h"
#include "gdb/gdb.h"
#include "gdb/markers.h"
#include "gdb/remote.h"
#include "gdb/served.h"
#include "inferior/core/core.h"
#include "inferior/live/process.h"

/* How GDB names a file on another machine or in another mount namespace. */
static const char ON_TARGET[] = "target:";

static bool attach_live(struct target *target, const struct gdb_files *files,
			struct gdb_threads *threads, struct error *err)
{
	const char *row = files->inferior;
	bool is_native;

	if (!*row || string_starts(row, "<null>"))
		return error_set(err, "there is no target: run the program, "
				      "attach to a process or load a core");
	if (string_starts(row, "process "))
		target->pid = (int)strtol(row + strlen("process "), NULL, 10);
	if (!gdb_dialect_is_native(&is_native, err))
		return false;
	if (!is_native && !gdb_served_attach(target, err))
		return false;
	if (target->memory)
		return true;
	if (!target->is_served && !gdb_threads_init(threads, err))
		return false;
	if (target->pid && is_native)
		return process_attach(target, target->pid, err);
	array_each (file, &files->list) {
		if (!file->is_program)
			continue;

		const char *source = file->path;

		if (string_starts(source, ON_TARGET))
			source = gdb_fetch(source + strlen(ON_TARGET), false,
					   err);
		return source &&
		       gdb_remote_attach(target, source, threads, err);
	}
	return error_set(err, "GDB has no program for this remote target; load "
			      "it with `file PROGRAM`");
}

/* For a file that GDB calls `target:PATH`, find a path that we can open. */
static bool find_source(struct target *target, struct loaded_file *file,
			struct text *buffer, struct error *err)
{
	file->path += strlen(ON_TARGET);
	if (target->kind != TARGET_REMOTE) {
		if (target->kind == TARGET_PROCESS)
			text_printf(buffer, "/proc/%d/root",
				    target->threads.items[0].tid);
		text_add(buffer, file->path);
		file->source = text_string(buffer);
		return true;
	}

	/* The target may have been restarted from a new build. */
	file->source = gdb_fetch(file->path, false, err);
	if (file->source && !modules_can_use(target, file))
		file->source = gdb_fetch(file->path, true, err);
	return file->source != NULL;
}

static bool add_module(struct target *target, const struct gdb_file *known,
		       struct error *err)
{
	static const char vdso[] = "system-supplied DSO at ";
	struct loaded_file file = { known->path, known->path, known->text,
				    known->is_program };
	AUTO_TEXT struct text buffer = { 0 };

	/* GDB lists a file's MiniDebugInfo as if it were another file. */
	if (gdb_markers_own(file.path) || gdb_current_owns(file.path) ||
	    string_starts(file.path, ".gnu_debugdata for "))
		return true;
	if (string_starts(file.path, vdso)) {
		target->vdso = strtoull(file.path + strlen(vdso), NULL, 16);
		return true;
	}
	if (!string_starts(file.path, ON_TARGET) ||
	    find_source(target, &file, &buffer, err))
		return modules_add_file(target, &file, err);
	warnings_add(target->warnings, "%s", err->text);
	return interrupt_check(err);
}

/* GDB answers `The current system root is "PATH".` */
static bool read_sysroot(struct target *target, struct error *err)
{
	AUTO_TEXT struct text shown = { 0 };

	if (!gdb_capture(&shown, err, "show sysroot"))
		return false;

	const char *start = strchr(text_string(&shown), '"');
	const char *end = strrchr(text_string(&shown), '"');

	if (start == end || start + 1 == end ||
	    string_starts(start + 1, ON_TARGET))
		return true;
	target->sysroot = strndup(start + 1, end - start - 1);
	return target->sysroot || error_no_memory(err);
}

bool gdb_target_attach(struct target *target, struct error *err)
{
	CLEANUP(gdb_files_fini) struct gdb_files files = { 0 };
	CLEANUP(gdb_threads_fini) struct gdb_threads threads = { 0 };

	if (!gdb_files_init(&files, err) ||
	    !(files.core ? gdb_threads_init(&threads, err) &&
				   core_attach(target, files.core, err)
			 : attach_live(target, &files, &threads, err)))
		return false;
	target->selected_tid = gdb_threads_selected_tid(&threads);

	array_each (file, &files.list)
		if (!add_module(target, file, err))
			return false;
	target->debugger_lacks_program |= !target_program(target);
	return read_sysroot(target, err) && modules_add_missing(target, err);
}
