#include "debuginfo/target_path.h"

#include "base/util.h"

#include <linux/magic.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/vfs.h>

bool path_is_harmless(const char *path)
{
	static const uint32_t kernels[] = { PROC_SUPER_MAGIC, SYSFS_MAGIC,
					    DEBUGFS_MAGIC, TRACEFS_MAGIC };
	struct statfs system;
	struct stat status;

	if (stat(path, &status) != 0)
		return true;
	if (statfs(path, &system) == 0)
		for (size_t i = 0; i < COUNT_OF(kernels); i++)
			if ((uint32_t)system.f_type == kernels[i])
				return false;
	return S_ISREG(status.st_mode);
}
