#include "base/atomic_file.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

/* A name to be freed, or NULL. The caller must not overwrite such a file. */
static char *temporary_name(const struct atomic_file *file)
{
	char *name;

	if (asprintf(&name, "%s/.stplugin-%d-%" PRIx64, file->directory,
		     (int)getpid(), clock_now()) < 0)
		return NULL;
	return name;
}

int atomic_file_open(struct atomic_file *file, const char *directory,
		     mode_t mode)
{
	*file = (struct atomic_file){ .directory = strdup(directory) };
	if (!file->directory)
		return -1;

	/* An O_TMPFILE file can be given a name only through /proc. */
	int fd = access("/proc/self/fd", X_OK) == 0
			 ? open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, mode)
			 : -1;
	char *name = fd < 0 ? temporary_name(file) : NULL;

	if (!name)
		return fd;
	fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
	if (fd >= 0)
		file->temporary = name;
	else
		free(name);
	return fd;
}

int atomic_file_open_scratch(const char **directory)
{
	struct atomic_file file;

	*directory = getenv("TMPDIR") ?: "/var/tmp"; /* /tmp may be in RAM */

	int fd = atomic_file_open(&file, *directory, S_IRUSR | S_IWUSR);

	atomic_file_fini(&file);
	return fd;
}

bool atomic_file_commit(struct atomic_file *file, int fd, const char *path)
{
	/* A network file system may report a full disk only on close. */
	int copy = dup(fd);

	if (copy < 0 || close(copy) != 0)
		return false;
	if (!file->temporary) {
		char own[FILE_OWN_PATH_MAX];
		char *name = temporary_name(file);

		if (!name || linkat(AT_FDCWD, file_own_path(fd, own), AT_FDCWD,
				    name, AT_SYMLINK_FOLLOW) != 0) {
			free(name);
			return false;
		}
		file->temporary = name;
	}
	if (rename(file->temporary, path) != 0)
		return false;
	free(file->temporary);
	file->temporary = NULL;
	return true;
}

void atomic_file_fini(struct atomic_file *file)
{
	int cause = errno;

	if (file->temporary)
		unlink(file->temporary);
	free(file->temporary);
	free(file->directory);
	*file = (struct atomic_file){ 0 };
	errno = cause;
}
