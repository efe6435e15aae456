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

void fake_sysfs_init_machine(struct fake_sysfs *sysfs)
{
	static const char *const cpu[][2] = {
		{ "type", "4" },
		{ "format/event", "config:0-7,32-35" },
		{ "format/umask", "config:8-15" },
		{ "format/edge", "config:18" },
		{ "format/ldlat", "config1:0-15" },
		{ "format/filter", "config2:63" },
		{ "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
		{ "events/blank", "event=1,umask=?" },
	};

	fake_sysfs_init(sysfs);
	for (size_t i = 0; i < COUNT_OF(cpu); i++)
		fake_sysfs_set(sysfs, "cpu", cpu[i][0], cpu[i][1]);
	fake_sysfs_add_ddrc(sysfs, "hisi_sccl1_ddrc0", "20", "0");
	fake_sysfs_add_ddrc(sysfs, "hisi_sccl1_ddrc1", "21", "0");
	fake_sysfs_add_ddrc(sysfs, "hisi_sccl11_ddrc0", "22", "24");
	fake_sysfs_add_ddrc(sysfs, "uncore_imc_0", "30", "0,8");
	fake_sysfs_add_ddrc(sysfs, "uncore_imc_free_running_0", "31", "0");
	fake_sysfs_write(sysfs, "7", "kernel/tracing/events/sched/waking/id");
	fake_sysfs_write(sysfs, "8", "kernel/tracing/events/sched/wakeup/id");
	fake_sysfs_write(sysfs, "9", "kernel/tracing/events/sched/switch/id");
	fake_sysfs_write(sysfs, "0", "kernel/tracing/events/sched/enable");
}
