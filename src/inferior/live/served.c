#include "inferior/live/served.h"

#include "base/file.h"

#include <fcntl.h>

void served_write_system(struct text *out)
{
	AUTO_CLOSE int fd =
		open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
	struct stat namespace = { 0 };
	char boot[37] = "";

	file_read_at(fd, 0, boot, sizeof(boot) - 1);
	stat("/proc/self/ns/pid", &namespace);
	text_printf(out, "%s-%jx", boot, (uintmax_t) namespace.st_ino);
}
