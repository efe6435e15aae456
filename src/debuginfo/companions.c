#include "debuginfo/companions.h"

#include "base/file.h"
#include "base/room.h"
#include "base/util.h"
#include "debuginfo/dies.h"
#include "debuginfo/path.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>

/* A companion is mapped, and may be unpacked to several times its size. */
enum {
	GROWTH = 6
};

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

/* One that fills its room may have been cut. */
static bool is_harmless(const char *path)
{
	struct stat status;

	return strlen(path) < PATH_MAX - 1 && path_is_harmless(path) &&
	       (stat(path, &status) != 0 ||
		room_for((uint64_t)status.st_size * GROWTH));
}

/* Its only other place is by build ID, among the system's own files. */
static bool open_shared(const char *file, Dwarf *dwarf)
{
	const char *name;
	const void *id;
	char path[PATH_MAX];

	if (dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) <= 0)
		return true;
	if (!is_harmless(locate(file, ".", name, path)))
		return false;

	Dwarf *shared = dwarf_getalt(dwarf);

	return !shared || is_leaf(shared);
}

static bool open_split(const char *file, Dwarf_Die *skeleton)
{
	const char *name = die_string(skeleton, DW_AT_dwo_name)
				   ?: die_string(skeleton, DW_AT_GNU_dwo_name);
	const char *directory = die_string(skeleton, DW_AT_comp_dir) ?: ".";
	char path[PATH_MAX];

	if (!name)
		return false;
	snprintf(path, sizeof(path), "%.*s.dwp", PATH_MAX - 5, file);
	if (!is_harmless(path) || !is_harmless(locate(file, ".", name, path)) ||
	    !is_harmless(locate(file, directory, name, path)))
		return false;

	Dwarf_Die contents = die_contents(skeleton);

	return contents.addr == skeleton->addr ||
	       is_leaf(dwarf_cu_getdwarf(contents.cu));
}

/*
 * libdw cannot be handed a split unit's file. So look at each path that it will
 * try, and have it try them at once: it remembers the outcome.
 */
bool companions_open(Dwarf *dwarf, int fd)
{
	char link[FILE_OWN_PATH_MAX];
	char file[PATH_MAX];

	/* As libdw finds the directory that relative names start from. */
	if (!realpath(file_own_path(fd, link), file))
		*file = '\0';
	if (!open_shared(file, dwarf))
		return false;
	for (Dwarf_Die unit = { 0 }; next_skeleton(dwarf, &unit);)
		if (!open_split(file, &unit))
			return false;
	return true;
}
