#include "host/gdb_target.h"

#include "host/gdb.h"
#include "host/gdb_files.h"
#include "host/gdb_markers.h"
#include "host/gdb_threads.h"
#include "target/core.h"
#include "target/loaded.h"
#include "target/process.h"

/* From the row `* 1  process 123  1 (native)  /path` of `info inferiors`. */
static bool attach_live(struct target *target, struct error *err)
{
	AUTO_TEXT struct text table = { 0 };
	char *row = NULL;

	if (!gdb_capture(&table, err, "info inferiors"))
		return false;
	for (char *rest = table.data; (row = gdb_next_line(&rest));)
		if (*row == '*')
			break;

	const char *description = row ? row + strspn(row, "* 0123456789") : "";

	if (!*description || string_starts(description, "<null>"))
		return error_set(err, "there is no target: run the program, "
				      "attach to a process or load a core");

	const char *connection = strchr(description, '(');

	if (!string_starts(connection, "(native)") ||
	    !string_starts(description, "process "))
		return error_set(err, "remote targets are not supported");
	return process_attach(
		target, (int)strtol(description + strlen("process "), NULL, 10),
		err);
}

static bool add_module(struct target *target, const struct gdb_file *file,
		       struct error *err)
{
	static const char vdso[] = "system-supplied DSO at ";

	if (gdb_markers_own(file->path))
		return true;
	if (string_starts(file->path, vdso))
		return loaded_add_vdso(
			target, strtoull(file->path + strlen(vdso), NULL, 16),
			err);
	return loaded_add_file(target, file->path, file->text, file->is_program,
			       err);
}

bool gdb_target_attach(struct target *target, struct error *err)
{
	CLEANUP(gdb_files_fini) struct gdb_files files = { 0 };
	CLEANUP(gdb_threads_fini) struct gdb_threads threads = { 0 };

	if (!gdb_files_init(&files, err) ||
	    !(files.core ? core_attach(target, files.core, err)
			 : attach_live(target, err)) ||
	    !gdb_threads_init(&threads, err))
		return false;
	target->selected_tid = gdb_threads_selected_tid(&threads);

	bool has_program = false;

	array_each (file, &files.list) {
		if (!add_module(target, file, err))
			return false;
		has_program |= file->is_program;
	}
	return has_program ||
	       error_set(err, "GDB has no program for this target; load it "
			      "with `file PROGRAM`");
}
