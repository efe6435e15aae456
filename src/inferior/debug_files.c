#include "inferior/debug_files.h"

#include "debuginfo/build_id.h"
#include "inferior/debuginfod.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

/* The checksum that .gnu_debuglink has for a debug file. */
static bool has_crc(struct image *debug, uint32_t expected)
{
	size_t size;
	const Bytef *bytes = (Bytef *)elf_rawfile(debug->elf, &size);
	uLong crc = 0;

	/* crc32_z takes any size, but only since zlib 1.2.9. */
	for (size_t at = 0; bytes && at < size; at += INT_MAX)
		crc = crc32(crc, bytes + at, MIN(size - at, INT_MAX));
	return bytes && crc == expected;
}

static bool belongs_to(struct image *debug, const struct image *image,
		       uint32_t crc)
{
	const void *id;

	if (debug == image || debug->text != image->text)
		return false;
	if (!image->build_id_size)
		return has_crc(debug, crc);
	return dwelf_elf_gnu_build_id(debug->elf, &id) ==
		       (ssize_t)image->build_id_size &&
	       memcmp(id, image->build_id, image->build_id_size) == 0;
}

/* Add the possible paths of MODULE's debug file to OUT, each with a NUL. */
static void list_paths(const struct module *module, const char *link,
		       struct text *out)
{
	const struct image *image = module->image;
	int directory = (int)(path_name(module->path) - module->path);
	char hex[BUILD_ID_TEXT_MAX];
	char path[PATH_MAX];

	if (*build_id_format(image->build_id, image->build_id_size, hex))
		text_printf(out, "%s%c", build_id_debug_path(hex, path), '\0');
	if (!link || strchr(link, '/'))
		return;
	text_printf(out, "%.*s%s%c", directory, module->path, link, '\0');
	text_printf(out, "%.*s.debug/%s%c", directory, module->path, link,
		    '\0');
	text_printf(out, "%s/%.*s%s%c", DEBUG_DIRECTORY, directory,
		    module->path, link, '\0');
}

static struct image *find_under(const struct module *module, const char *root)
{
	AUTO_TEXT struct text paths = { 0 };
	GElf_Word crc = 0;

	list_paths(module, dwelf_elf_gnu_debuglink(module->image->elf, &crc),
		   &paths);
	for (size_t at = 0; !paths.failed && at < paths.length;
	     at += strlen(paths.data + at) + 1) {
		struct image *debug = image_open_under(root, paths.data + at);

		if (debug && belongs_to(debug, module->image, crc))
			return debug;
		image_release(debug);
	}
	return NULL;
}

static bool lacks_dwarf(const struct module *module)
{
	GElf_Shdr header;

	return module->image->elf && !module->debug &&
	       !image_section(module->image, ".debug_info", &header);
}

/* If DEBUG refers to a shared file from dwz, add that to DOWNLOADS. */
static void want_shared_file(struct downloads *downloads, struct image *debug)
{
	GElf_Shdr header;
	Elf_Data *link = elf_getdata(
		image_section(debug, ".gnu_debugaltlink", &header), NULL);

	if (!link || !link->d_buf)
		return;

	/* The section holds a file name, then a build ID. */
	size_t skip = strnlen(link->d_buf, link->d_size) + 1;

	if (skip < link->d_size)
		debuginfod_want(downloads, (char *)link->d_buf + skip,
				link->d_size - skip);
}

static bool download(struct target *target, struct error *err)
{
	CLEANUP(debuginfod_fini) struct downloads own = { 0 };
	CLEANUP(debuginfod_fini) struct downloads shared = { 0 };

	array_each (module, &target->modules)
		if (lacks_dwarf(module))
			debuginfod_want(&own, module->image->build_id,
					module->image->build_id_size);
	if (!debuginfod_fetch(&own, err))
		return false;
	array_each (module, &target->modules) {
		if (!lacks_dwarf(module))
			continue;

		const char *path =
			debuginfod_path(&own, module->image->build_id,
					module->image->build_id_size);
		struct image *debug = path ? image_open_under("", path) : NULL;

		if (debug && belongs_to(debug, module->image, 0)) {
			module->debug = debug;
			want_shared_file(&shared, debug);
			continue;
		}
		image_release(debug);

		/* Some systems set the variable, but lack the client. */
		if (module->is_program && own.client_error)
			warnings_add(target->warnings,
				     "DEBUGINFOD_URLS is not used: cannot run "
				     "debuginfod-find: %s",
				     strerror(own.client_error));
	}
	return debuginfod_fetch(&shared, err);
}

bool debug_files_add(struct target *target, struct error *err)
{
	AUTO_TEXT struct text root = { 0 };

	if (target->kind == TARGET_PROCESS)
		text_printf(&root, "/proc/%d/root",
			    target->threads.items[0].tid);
	else if (target->sysroot)
		text_add(&root, target->sysroot);
	array_each (module, &target->modules) {
		if (!lacks_dwarf(module))
			continue;
		if (root.length)
			module->debug = find_under(module, root.data);
		module->debug = module->debug ?: find_under(module, "");
	}
	if (root.failed)
		return error_no_memory(err);
	return !debuginfod_is_on() || download(target, err);
}
