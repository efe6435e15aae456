#include "base/proc_dir.h"

#include "base/util.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>

long proc_dir_list(const char *path, int *numbers, size_t most)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[4096];
	size_t count = 0;
	long size;

	if (fd < 0)
		return -1;
	while ((size = syscall(SYS_getdents64, fd, entries, sizeof(entries))) >
	       0)
		for (char *at = entries; at < entries + size;) {
			const struct dirent64 *entry = (struct dirent64 *)at;

			at += entry->d_reclen;
			if (entry->d_name[0] != '.' && count++ < most)
				numbers[count - 1] =
					(int)strtol(entry->d_name, NULL, 10);
		}
	return size < 0 ? -1 : (long)count;
}
