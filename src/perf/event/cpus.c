#include "perf/event/cpus.h"

#include "perf/event/sysfs.h"

#include <ctype.h>
#include <fcntl.h>

static bool take_cpu(const char **at, unsigned long *cpu)
{
	char *end;

	*at += strspn(*at, " ");
	if (!isdigit((unsigned char)**at))
		return false;
	*cpu = strtoul(*at, &end, 10);
	*at = end + strspn(end, " \n");
	return *cpu < CPUS_MAX;
}

bool cpus_parse(struct cpus *cpus, const char *text)
{
	*cpus = (struct cpus){ 0 };
	for (;; text++) {
		unsigned long first;

		if (!take_cpu(&text, &first))
			return false;

		unsigned long last = first;

		if (*text == '-') {
			text++;
			if (!take_cpu(&text, &last) || last < first)
				return false;
		}
		for (unsigned long cpu = first; cpu <= last; cpu++)
			cpus->bits[cpu / 64] |= UINT64_C(1) << (cpu % 64);
		if (*text != ',')
			return !*text;
	}
}

bool cpus_online(struct cpus *cpus, struct error *err)
{
	static const char path[] = "/sys/devices/system/cpu/online";
	char text[SYSFS_VALUE_MAX];

	if (!sysfs_read(AT_FDCWD, text, sizeof(text), "%s", path))
		return error_set(err, "cannot read %s: %m; mount sysfs", path);
	return cpus_parse(cpus, text) ||
	       error_set(err, "%s holds \"%s\", not a list of CPUs below %d",
			 path, text, CPUS_MAX);
}
