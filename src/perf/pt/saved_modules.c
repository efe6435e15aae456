#include "perf/pt/saved_modules.h"

void module_finder_fini(struct module_finder *finder)
{
	target_free(finder->target);
	warnings_fini(&finder->ignored);
}

/* For a separate debug file, the ID is found only at the end of its note. */
static bool has_id(struct image *image, struct saved_blob id)
{
	GElf_Shdr header;
	Elf_Scn *section = image_section(image, ".note.gnu.build-id", &header);
	const Elf_Data *note = section ? elf_rawdata(section, NULL) : NULL;

	if (image->build_id_size)
		return image->build_id_size == id.size &&
		       memcmp(image->build_id, id.bytes, id.size) == 0;
	return note && note->d_buf && note->d_size > id.size &&
	       memcmp((char *)note->d_buf + note->d_size - id.size, id.bytes,
		      id.size) == 0;
}

static struct image *open_matching(const char *path, struct saved_blob id)
{
	struct image *image =
		path && id.size ? image_open(path, IGNORE_ERROR) : NULL;

	if (image && has_id(image, id))
		return image;
	image_release(image);
	return NULL;
}

/* Attaching may stop a process, so do it only when a file is missing. */
static void attach_once(struct module_finder *finder)
{
	if (!finder->attach)
		return;
	finder->target = target_new(&finder->ignored, IGNORE_ERROR);
	if (finder->target) {
		finder->target->stop_scope = STOP_SCOPE_FILES;
		finder->attach(finder->target, IGNORE_ERROR);
	}
	finder->attach = NULL;
}

struct image *module_finder_open(struct module_finder *finder, const char *path,
				 struct saved_blob id, bool debug)
{
	struct image *image = *path == '/' ? open_matching(path, id) : NULL;

	if (!image && !debug && id.size)
		attach_once(finder);
	for (size_t i = 0;
	     !image && finder->target && i < finder->target->modules.count;
	     i++) {
		const struct module *module = &finder->target->modules.items[i];
		struct image *theirs = debug ? module->debug : module->image;

		if (theirs && has_id(theirs, id))
			image = open_matching(image_path(theirs), id);
	}
	return image;
}
