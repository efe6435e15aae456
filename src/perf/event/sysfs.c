#include "perf/event/sysfs.h"

#include "base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

enum { ENTRIES_MAX = 1 << 16 };

bool names_add(struct names *names, const char *name, struct error *err)
{
	char *copy = strdup(name);

	if (copy && array_add(&names->list, copy))
		return true;
	free(copy);
	return error_no_memory(err);
}

void names_fini(struct names *names)
{
	array_fini_owned(&names->list);
}

const char *sysfs_stand_in(void)
{
	const char *root = getenv("STPLUGIN_SYSFS");

	return root && *root ? root : NULL;
}

int sysfs_open(const char *path)
{
	int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
	AUTO_CLOSE int root = open(sysfs_stand_in() ?: "/sys", flags);

	return root < 0 ? -1 : openat(root, path, flags);
}

PRINTF_LIKE(3, 0)
static int open_under(int directory, int flags, const char *format,
		      va_list args)
{
	char path[PATH_MAX];

	if (vsnprintf(path, sizeof(path), format, args) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	return openat(directory, path,
		      flags | O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

bool sysfs_read(int directory, char *value, size_t size, const char *format,
		...)
{
	va_list args;

	va_start(args, format);
	AUTO_CLOSE int fd = open_under(directory, 0, format, args);
	va_end(args);
	if (fd < 0)
		return false;

	size_t length = file_read_at(fd, 0, value, size);

	if (length == size) {
		errno = EFBIG;
		return false;
	}
	while (length && isspace((unsigned char)value[length - 1]))
		length--;
	value[length] = '\0';
	return true;
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool sysfs_list(int directory, struct names *names, struct error *err,
		const char *format, ...)
{
	va_list args;

	va_start(args, format);
	int fd = open_under(directory, O_DIRECTORY, format, args);
	va_end(args);
	if (fd < 0)
		return true;

	DIR *stream = fdopendir(fd);
	bool ok = true;

	if (!stream) {
		close(fd);
		return error_no_memory(err);
	}
	for (const struct dirent *entry; ok &&
					 names->list.count < ENTRIES_MAX &&
					 (entry = readdir(stream));)
		ok = entry->d_name[0] == '.' ||
		     names_add(names, entry->d_name, err);
	closedir(stream);
	array_sort(&names->list, by_name);
	return ok;
}

bool sysfs_number(const char *text, uint64_t *out)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*out = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return !errno && !*end;
}

uint64_t sysfs_read_number(int directory, const char *subdirectory,
			   const char *name)
{
	char text[32];
	uint64_t number;

	if (!sysfs_read(directory, text, sizeof(text), "%s/%s", subdirectory,
			name))
		return 0;
	return sysfs_number(text, &number) ? number : 0;
}
