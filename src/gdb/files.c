#include "gdb/files.h"

#include "gdb/dialect.h"
#include "gdb/gdb.h"

static bool read_inferior(struct gdb_files *files, struct error *err)
{
	if (!gdb_capture(&files->inferiors, err, "%sinfo inferiors",
			 gdb_dialect->no_frame_limit))
		return false;
	files->inferior = "";
	for (char *rest = files->inferiors.data, *row;
	     (row = gdb_next_line(&rest));)
		if (*row == '*') {
			files->inferior = row + strspn(row, "* 0123456789");
			break;
		}
	return true;
}

/* GDB does not label the program "Exec file" if it reads it from the target. */
static void mark_program(struct gdb_files *files)
{
	const char *row = files->inferior;
	size_t size = strlen(row);

	while (size && row[size - 1] == ' ')
		size--;
	array_each (file, &files->list) {
		size_t name = strlen(file->path);

		file->is_program |=
			name < size && row[size - name - 1] == ' ' &&
			strncmp(row + size - name, file->path, name) == 0;
	}
}

/*
 * `info files` would also print each of a core's 65,000 segments, and `info
 * sharedlibrary` changed the meaning of its addresses in GDB 17.
 */
bool gdb_files_init(struct gdb_files *files, struct error *err)
{
	struct gdb_file file = { 0 };
	const char *program = NULL;

	*files = (struct gdb_files){ 0 };
	if (!gdb_capture(&files->listing, err, "%s", gdb_dialect->list_text))
		return false;

	for (char *rest = files->listing.data, *line;
	     (line = gdb_next_line(&rest));) {
		const char *path;

		if ((path = gdb_dialect_heading(line, &rest, "Core file:"))) {
			files->core = path;
			file.path = NULL;
		} else if ((path = gdb_dialect_heading(line, &rest,
						       "Exec file:"))) {
			program = path;
			file = (struct gdb_file){ path, 0, true };
		} else if ((path = gdb_dialect_heading(line, &rest,
						       "Object file:"))) {
			file = (struct gdb_file){ path, 0,
						  string_is(program, path) };
		} else if (file.path && strstr(line, ": .text ")) {
			file.text =
				strtoull(strstr(line, "0x") ?: "", NULL, 16);
			if (!array_add(&files->list, file))
				return error_no_memory(err);
			file.path = NULL;
		}
	}
	if (!read_inferior(files, err))
		return false;
	mark_program(files);
	return true;
}

void gdb_files_fini(struct gdb_files *files)
{
	array_fini(&files->list);
	text_fini(&files->listing);
	text_fini(&files->inferiors);
}
