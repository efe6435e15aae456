#include "base/file.h"

#include "base/interrupt.h"
#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/vfs.h>

char *file_expand_path(const char *path)
{
	const char *home = getenv("HOME");
	char *expanded;

	if (!home || !string_starts(path, "~/"))
		return strdup(path);
	return asprintf(&expanded, "%s%s", home, path + 1) < 0 ? NULL
							       : expanded;
}

const char *file_own_path(int fd, char path[FILE_OWN_PATH_MAX])
{
	snprintf(path, FILE_OWN_PATH_MAX, "/proc/self/fd/%d", fd);
	return path;
}

/* The kernel's own files look regular, but reading one may have an effect. */
static bool is_kernel_file(int fd, const char *path)
{
	struct statfs system;

	/* Before Linux 3.12, fstatfs refuses an O_PATH descriptor. */
	if (fstatfs(fd, &system) != 0 && statfs(path, &system) != 0)
		return false;

	uint32_t type = system.f_type;

	return type == PROC_SUPER_MAGIC || type == SYSFS_MAGIC ||
	       type == DEBUGFS_MAGIC || type == TRACEFS_MAGIC;
}

int file_open_regular(const char *path, struct stat *status, struct error *err)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
	char own[FILE_OWN_PATH_MAX];

	/* Check, then open that same file: PATH may change in between. */
	AUTO_CLOSE int checked = open(path, O_PATH | O_CLOEXEC);
	int fd = -1;

	if (checked >= 0 && fstat(checked, status) == 0) {
		if (!S_ISREG(status->st_mode) ||
		    is_kernel_file(checked, path)) {
			error_set(err, "%s is not a regular file", path);
			errno = EINVAL;
			return -1;
		}
		fd = open(file_own_path(checked, own), flags);
		if (fd < 0 && errno == ENOENT) /* there is no /proc */
			fd = open(path, flags);
	}
	if (fd < 0)
		error_set(err, "cannot open %s: %m", path);
	return fd;
}

size_t file_read_at(int fd, uint64_t offset, void *buffer, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = pread(fd, (char *)buffer + done, size - done,
				    (off_t)(offset + done));

		if (got > 0)
			done += got;
		else if (got == 0 || errno != EINTR)
			break;
	}
	return done;
}

char *file_load(const char *path, size_t limit, const char *remedy,
		size_t *size, struct error *err)
{
	struct stat status;
	AUTO_CLOSE int fd = file_open_regular(path, &status, err);
	char *text = NULL;

	if (fd < 0)
		err->kind = ERROR_USAGE;
	else if ((uint64_t)status.st_size > limit)
		error_usage(err, "%s is larger than %zu MiB; %s", path,
			    limit >> 20, remedy);
	else if ((text = calloc(status.st_size + 1, 1)))
		*size = file_read_at(fd, 0, text, status.st_size);
	else
		error_no_memory(err);
	return text;
}

bool file_write(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put =
			write(fd, (const char *)bytes + done, size - done);

		if (put < 0 && errno != EINTR)
			return false;
		if (put > 0)
			done += put;
		if (done < size && interrupt_pending) {
			errno = EINTR;
			return false;
		}
	}
	return true;
}

int file_in_memory(const void *bytes, size_t size, char path[FILE_OWN_PATH_MAX],
		   struct error *err)
{
	int fd = memfd_create("stplugin", MFD_CLOEXEC);

	if (fd >= 0 && file_write(fd, bytes, size)) {
		file_own_path(fd, path);
		return fd;
	}
	error_set(err, "cannot make a temporary file: %m");
	if (fd >= 0)
		close(fd);
	return -1;
}

uint64_t file_read_number(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[32] = "";

	file_read_at(fd, 0, text, sizeof(text) - 1);
	return strtoull(text, NULL, 10);
}
