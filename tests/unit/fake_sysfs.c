#include "fake_sysfs.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

void fake_sysfs_init(struct fake_sysfs *sysfs)
{
	snprintf(sysfs->root, sizeof(sysfs->root), "%s/sysfs-XXXXXX",
		 getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(sysfs->root) || setenv("STPLUGIN_SYSFS", sysfs->root, 1))
		abort();
}

static int remove_one(const char *path, const struct stat *status, int kind,
		      struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

void fake_sysfs_fini(struct fake_sysfs *sysfs)
{
	unsetenv("STPLUGIN_SYSFS");
	nftw(sysfs->root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

void fake_sysfs_write(struct fake_sysfs *sysfs, const char *contents,
		      const char *format, ...)
{
	char *path = sysfs->path;
	int length = sprintf(path, "%s/", sysfs->root);
	va_list args;

	va_start(args, format);
	vsnprintf(path + length, sizeof(sysfs->path) - length, format, args);
	va_end(args);
	for (char *slash = path + length; (slash = strchr(slash, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash++ = '/';
	}
	/* Some file systems flush a file that is truncated and written anew. */
	unlink(path);

	FILE *file = fopen(path, "w");

	if (!file || fprintf(file, "%s\n", contents) < 0 || fclose(file))
		abort();
}

void fake_sysfs_set(struct fake_sysfs *sysfs, const char *device,
		    const char *file, const char *contents)
{
	fake_sysfs_write(sysfs, contents, "bus/event_source/devices/%s/%s",
			 device, file);
}

void fake_sysfs_add_ddrc(struct fake_sysfs *sysfs, const char *device,
			 const char *type, const char *cpumask)
{
	fake_sysfs_set(sysfs, device, "type", type);
	fake_sysfs_set(sysfs, device, "cpumask", cpumask);
	fake_sysfs_set(sysfs, device, "format/event", "config:0-4");
	fake_sysfs_set(sysfs, device, "events/flux_wr", "config=0x0");
	fake_sysfs_set(sysfs, device, "events/flux_rd", "config=0x1");
}
