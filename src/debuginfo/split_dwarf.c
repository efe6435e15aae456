#include "debuginfo/split_dwarf.h"

#include "base/file.h"
#include "base/headroom.h"
#include "base/util.h"
#include "debuginfo/build_id.h"
#include "debuginfo/dies.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>

/* Each file is mapped, and may be decompressed to several times its size. */
enum { GROWTH = 6 };

static bool next_skeleton(Dwarf *dwarf, Dwarf_Die *unit)
{
	while (die_next_unit(dwarf, unit))
		if (die_is_skeleton(unit))
			return true;
	return false;
}

/* Whether DWARF refers to no further files, which we would not have checked. */
static bool is_leaf(Dwarf *dwarf)
{
	const char *name;
	const void *id;

	return dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id) <= 0 &&
	       !next_skeleton(dwarf, &(Dwarf_Die){ 0 });
}

/* Append NAME to the directory PATH. An absolute NAME replaces PATH. */
static void append_path(char path[PATH_MAX], const char *name)
{
	size_t at = *name == '/' ? 0 : strlen(path);

	snprintf(path + at, PATH_MAX - at, "%s%s", at ? "/" : "", name);
}

/* Resolve NAME against DIRECTORY, and that against FILE's directory. */
static char *resolve(const char *file, const char *directory, const char *name,
		     char out[PATH_MAX])
{
	snprintf(out, PATH_MAX, "%.*s", (int)(path_name(file) - file), file);
	append_path(out, directory);
	append_path(out, name);
	return out;
}

/* Whether libdw may try PATH: it is a regular file, or cannot be opened. */
static bool is_safe_to_open(const char *path)
{
	if (strlen(path) >= PATH_MAX - 1) /* it may have been truncated */
		return false;

	struct stat status;
	AUTO_CLOSE int fd = file_open_regular(path, &status, IGNORE_ERROR);

	return fd < 0 ? errno != EINVAL
		      : headroom_for((uint64_t)status.st_size * GROWTH);
}

/* Map the ELF file PATH without keeping a descriptor, or return NULL. */
static Elf *map_file(const char *path)
{
	struct stat status;
	AUTO_CLOSE int fd = file_open_regular(path, &status, IGNORE_ERROR);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (elf && elf_cntl(elf, ELF_C_FDREAD) == 0)
		return elf;
	elf_end(elf);
	return NULL;
}

void split_dwarf_fini(struct split_dwarf *split)
{
	dwarf_end(split->shared);
	elf_end(split->shared_elf);
	array_fini_owned(&split->buffers);
	*split = (struct split_dwarf){ 0 };
}

/* Open PATH as the shared file, if it has that build ID. */
static bool try_shared(struct split_dwarf *out, const char *path,
		       const void *id, ssize_t size)
{
	Elf *elf = is_safe_to_open(path) ? map_file(path) : NULL;
	const void *own_id;

	out->shared_elf = elf;
	if (elf && dwelf_elf_gnu_build_id(elf, &own_id) == size &&
	    memcmp(id, own_id, size) == 0 &&
	    sections_decompress_for_libdw(elf, &out->buffers))
		out->shared = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (!out->shared)
		split_dwarf_fini(out);
	return out->shared != NULL;
}

/*
 * libdw looks for the shared file only by build ID in /usr/lib/debug, and by
 * name. It ignores debuginfod's cache, and may fail to decompress the file.
 */
static bool open_shared(struct split_dwarf *out, const char *file, Dwarf *dwarf)
{
	const char *name;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);
	char hex[BUILD_ID_TEXT_MAX];
	char path[PATH_MAX];
	char other[PATH_MAX];

	if (size <= 0)
		return true;
	if (!is_safe_to_open(resolve(file, ".", name, path)))
		return false;
	build_id_format(id, size, hex);
	if (try_shared(out, build_id_debug_path(hex, other), id, size) ||
	    try_shared(out, path, id, size) ||
	    try_shared(out, build_id_cache_path(file, hex, other), id, size))
		dwarf_setalt(dwarf, out->shared);

	Dwarf *shared = dwarf_getalt(dwarf);

	return !shared || is_leaf(shared);
}

static bool uses_zstd(const char *path)
{
	Elf *elf = map_file(path);
	bool compressed = elf && sections_use_zstd(elf);

	elf_end(elf);
	return compressed;
}

static bool open_split(struct split_dwarf *out, const char *file,
		       Dwarf_Die *skeleton)
{
	const char *name = die_string(skeleton, DW_AT_dwo_name)
				   ?: die_string(skeleton, DW_AT_GNU_dwo_name);
	const char *directory = die_string(skeleton, DW_AT_comp_dir) ?: ".";
	char path[PATH_MAX];

	if (!name)
		return false;
	snprintf(path, sizeof(path), "%.*s.dwp", PATH_MAX - 5, file);
	if (!is_safe_to_open(path) ||
	    !is_safe_to_open(resolve(file, ".", name, path)) ||
	    !is_safe_to_open(resolve(file, directory, name, path)))
		return false;

	Dwarf_Die contents = die_contents(skeleton);

	if (contents.addr != skeleton->addr)
		return is_leaf(dwarf_cu_getdwarf(contents.cu));
	if (!out->has_zstd_units)
		out->has_zstd_units = uses_zstd(path) ||
				      uses_zstd(resolve(file, ".", name, path));
	return true;
}

/*
 * We cannot open a split unit's file for libdw. So check each path that libdw
 * will try, and make it try them now: it caches the outcome.
 */
bool split_dwarf_open(struct split_dwarf *out, Dwarf *dwarf, int fd)
{
	char link[FILE_OWN_PATH_MAX];
	char file[PATH_MAX];

	/* libdw resolves relative names against this same path. */
	if (!realpath(file_own_path(fd, link), file))
		*file = '\0';
	if (!open_shared(out, file, dwarf))
		return false;
	for (Dwarf_Die unit = { 0 }; next_skeleton(dwarf, &unit);)
		if (!open_split(out, file, &unit))
			return false;
	return true;
}
