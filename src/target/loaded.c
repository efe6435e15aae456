#include "target/loaded.h"

enum {
	VDSO_SIZE_MAX = 1 << 16
};

bool loaded_add_file(struct target *target, const char *path, uint64_t text,
		     bool is_program, struct error *err)
{
	struct image *image = image_open(path, err);

	if (image)
		return target_add_image(target, image, path, text, is_program,
					err);
	if (!is_program)
		caveats_warn(target->caveats, "%s", err->text);
	return !is_program;
}

bool loaded_add_vdso(struct target *target, uint64_t address, struct error *err)
{
	char *bytes = malloc(VDSO_SIZE_MAX);

	if (!bytes)
		return error_no_memory(err);

	size_t size = target->memory->read(target->memory, address, bytes,
					   VDSO_SIZE_MAX);
	struct image *image = image_from_bytes(bytes, size, err);

	/* Without it, a thread that stopped inside says that it lacks rules. */
	return !image || target_add_image(target, image, "[vdso]",
					  address + image->text - image->start,
					  false, err);
}
