#include "debuginfo/companions.h"

#include "base/text.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>

static bool next_skeleton(Dwarf *dwarf, Dwarf_Die *unit)
{
	while (die_next_unit(dwarf, unit))
		if (die_is_skeleton(unit))
			return true;
	return false;
}

/* A companion has none of its own. */
static bool is_leaf(Dwarf *dwarf)
{
	const char *name;
	const void *id;

	return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) <= 0 &&
	       !next_skeleton(dwarf, &(Dwarf_Die){ 0 });
}

/* Extend PATH, which is empty or a directory, as far as there is room. */
static void descend(char path[PATH_MAX], const char *name)
{
	size_t at = *name == '/' ? 0 : strlen(path);

	snprintf(path + at, PATH_MAX - at, "%s%s", at ? "/" : "", name);
}

/* Where NAME leads from DIRECTORY, which leads from where FILE is. */
static char *locate(const char *file, const char *directory, const char *name,
		    char out[PATH_MAX])
{
	snprintf(out, PATH_MAX, "%.*s", (int)(path_name(file) - file), file);
	descend(out, directory);
	descend(out, name);
	return out;
}

static bool try_shared(struct image *image, const char *path, const void *id,
		       ssize_t size)
{
	struct image *shared = image_open_apart(path);
	const void *own;

	if (shared && dwelf_elf_gnu_build_id(shared->elf, &own) == size &&
	    memcmp(own, id, size) == 0)
		shared->dwarf =
			dwarf_begin_elf(shared->elf, DWARF_C_READ, NULL);
	if (!shared || !shared->dwarf || !is_leaf(shared->dwarf)) {
		image_release(shared);
		return false;
	}
	image->shared = shared;
	dwarf_setalt(image->dwarf, shared->dwarf);
	return true;
}

/* A debug file under another root has the shared one under that root too. */
static bool open_shared(struct image *image, const char *file)
{
	const char *name;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(image->dwarf, &name, &id);
	const char *opened = image->path ?: "";
	int root = (int)((strstr(opened, IMAGE_DEBUG_DIRECTORY) ?: opened) -
			 opened);
	AUTO_TEXT struct text by_id = { 0 };
	char path[PATH_MAX];

	if (size <= 0)
		return true;
	snprintf(path, sizeof(path), "%.*s%s", root, opened, name);
	if ((root && try_shared(image, path, id, size)) ||
	    try_shared(image, locate(file, ".", name, path), id, size))
		return true;
	image_write_id_path(id, size, &by_id);
	return try_shared(image, text_string(&by_id), id, size);
}

static bool is_harmless(const char *path)
{
	struct stat status;

	return strlen(path) < PATH_MAX - 1 &&
	       (stat(path, &status) != 0 ||
		(S_ISREG(status.st_mode) && image_is_stored(path)));
}

/*
 * libdw cannot be handed such a file. So look at each path that it will try,
 * and have it try them at once: it remembers the outcome.
 */
static bool open_split(const char *file, Dwarf_Die *skeleton)
{
	const char *name = die_string(skeleton, DW_AT_dwo_name) ?: die_string(skeleton, DW_AT_GNU_dwo_name) ?: "";
	const char *directory = die_string(skeleton, DW_AT_comp_dir) ?: ".";
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s.dwp", PATH_MAX - 5, file);
	if (!is_harmless(path) || !is_harmless(locate(file, ".", name, path)) ||
	    !is_harmless(locate(file, directory, name, path)))
		return false;

	Dwarf_Die contents = die_contents(skeleton);

	return contents.addr == skeleton->addr ||
	       is_leaf(dwarf_cu_getdwarf(contents.cu));
}

bool companions_open(struct image *image)
{
	char link[32];
	char file[PATH_MAX];

	/* As libdw finds the directory that relative names start from. */
	snprintf(link, sizeof(link), "/proc/self/fd/%d", image->fd);
	if (!realpath(link, file))
		*file = '\0';
	if (!open_shared(image, file))
		return false;
	for (Dwarf_Die unit = { 0 }; next_skeleton(image->dwarf, &unit);)
		if (!open_split(file, &unit))
			return false;
	return true;
}
