#include "target/debug_files.h"

#include "base/crc.h"
#include "base/text.h"

#include <elfutils/libdwelf.h>

static const char DEBUG_DIRECTORY[] = "/usr/lib/debug";

static bool belongs_to(struct image *debug, const struct image *image,
		       uint32_t crc)
{
	const void *id;
	size_t size;

	if (debug == image || debug->text != image->text)
		return false;
	if (image->build_id_size)
		return dwelf_elf_gnu_build_id(debug->elf, &id) ==
			       (ssize_t)image->build_id_size &&
		       memcmp(id, image->build_id, image->build_id_size) == 0;

	const char *bytes = elf_rawfile(debug->elf, &size);

	return bytes && crc_of(bytes, size) == crc;
}

/* Add to OUT, each ending in a NUL, the paths that MODULE's may have. */
static void list_paths(const struct module *module, const char *link,
		       struct text *out)
{
	const struct image *image = module->image;
	int directory = (int)(path_name(module->path) - module->path);

	if (image->build_id_size) {
		text_printf(out, "%s/.build-id/", DEBUG_DIRECTORY);
		for (size_t i = 0; i < image->build_id_size; i++)
			text_printf(out, i ? "%02x" : "%02x/",
				    image->build_id[i]);
		text_printf(out, ".debug%c", '\0');
	}
	if (!link || strchr(link, '/'))
		return;
	text_printf(out, "%.*s%s%c", directory, module->path, link, '\0');
	text_printf(out, "%.*s.debug/%s%c", directory, module->path, link,
		    '\0');
	text_printf(out, "%s/%.*s%s%c", DEBUG_DIRECTORY, directory,
		    module->path, link, '\0');
}

static struct image *find_under(const struct target *target,
				const struct module *module, const char *root)
{
	AUTO_TEXT struct text paths = { 0 };
	GElf_Word crc = 0;

	list_paths(module, dwelf_elf_gnu_debuglink(module->image->elf, &crc),
		   &paths);
	if (paths.failed)
		target_starve(target);
	for (size_t at = 0; !paths.failed && at < paths.length;
	     at += strlen(paths.data + at) + 1) {
		struct image *debug =
			target_open_file(target, root, paths.data + at);

		if (debug && belongs_to(debug, module->image, crc))
			return debug;
		image_release(debug);
	}
	return NULL;
}

bool debug_files_add(struct target *target, struct error *err)
{
	AUTO_TEXT struct text root = { 0 };
	GElf_Shdr header;

	if (target->kind == TARGET_PROCESS)
		text_printf(&root, "/proc/%d/root",
			    target->threads.items[0].tid);
	else if (target->sysroot)
		text_add(&root, target->sysroot);
	array_each (module, &target->modules) {
		if (!module->image->elf || module->debug ||
		    image_section(module->image, ".debug_info", &header))
			continue;
		if (root.length)
			module->debug = find_under(target, module, root.data);
		module->debug = module->debug ?: find_under(target, module, "");
	}
	return !root.failed || error_no_memory(err);
}
