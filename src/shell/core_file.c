#include "shell/core_file.h"

#include "base/file.h"
#include "inferior/core/compressed_core.h"
#include "inferior/core/core.h"
#include "inferior/debug_files.h"
#include "inferior/modules.h"

/* A position-independent program is relocated by the auxiliary vector. */
static bool add_program(struct target *target, const char *path,
			struct error *err)
{
	struct image *image = image_open(path, err);

	if (!image)
		return false;

	struct loaded_file file = { path, path, image->text, true };

	image_release(image);
	return modules_add_file(target, &file, err);
}

static bool open_core(struct target *target, const char *path,
		      struct error *err)
{
	char copy[FILE_OWN_PATH_MAX];
	AUTO_CLOSE int fd = -1;

	if (!core_decompress(path, &fd, target, err))
		return false;
	if (fd < 0)
		return core_attach(target, path, err);
	return core_attach(target, file_own_path(fd, copy), err) ||
	       error_wrap(err, "%s, decompressed", path);
}

bool core_file_attach(struct target *target, const char *core,
		      const char *program, const char *sysroot,
		      struct error *err)
{
	if (sysroot && !(target->sysroot = strdup(sysroot)))
		return error_no_memory(err);
	if (!open_core(target, core, err) ||
	    (program && !add_program(target, program, err)) ||
	    !modules_add_missing(target, err))
		return false;

	const struct module *found = target_program(target);

	if (!found)
		return error_set(
			err,
			"the core does not name its program; give it with --exe");
	if (!found->image->elf)
		return error_set(err,
				 "the core's program, %s, is not there or is "
				 "from another build; give it with --exe, or "
				 "its root directory with --sysroot",
				 found->path);
	return debug_files_add(target, err);
}
