#include "perf/pt/saved_modules.h"

void files_fini(struct files *files)
{
	target_free(files->nearby);
	warnings_fini(&files->ignored);
}

/* A separate debug file has its ID only at the end of a section. */
static bool has_id(struct image *image, struct files_id id)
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

static struct image *open_matching(const char *path, struct files_id id)
{
	struct error ignored;
	struct image *image =
		path && id.size ? image_open(path, &ignored) : NULL;

	if (image && has_id(image, id))
		return image;
	image_release(image);
	return NULL;
}

/* Attaching may stop a process, so that waits until a file is missing. */
static void attach_nearby(struct files *files)
{
	struct error ignored;

	if (!files->attach)
		return;
	files->nearby = target_new(&files->ignored, &ignored);
	if (files->nearby) {
		files->nearby->stop_scope = STOP_SCOPE_FILES;
		files->attach(files->nearby, &ignored);
	}
	files->attach = NULL;
}

struct image *files_open(struct files *files, const char *path,
			 struct files_id id, bool debug)
{
	struct image *image = *path == '/' ? open_matching(path, id) : NULL;

	if (!image && !debug && id.size)
		attach_nearby(files);
	for (size_t i = 0;
	     !image && files->nearby && i < files->nearby->modules.count; i++) {
		const struct module *module = &files->nearby->modules.items[i];
		struct image *theirs = debug ? module->debug : module->image;

		if (theirs && has_id(theirs, id))
			image = open_matching(image_path(theirs), id);
	}
	return image;
}
