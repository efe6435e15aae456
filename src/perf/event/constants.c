#include "perf/event/constants.h"

#include "perf/event/cpus.h"
#include "perf/event/sysfs.h"

static const struct constant {
	const char *name;
	const char *file;
	bool is_topology; /* FILE is each CPU's list of its siblings */
} constants[] = {
	{ "num_cpus", "present", false },
	{ "num_cpus_online", "online", false },
	{ "num_cores", "thread_siblings_list", true },
	{ "num_dies", "die_cpus_list", true },
	{ "num_packages", "core_siblings_list", true },
};

/* The value of CONSTANT, or 0 if sysfs does not give it. */
static unsigned count(int root, const struct constant *constant)
{
	char text[SYSFS_VALUE_MAX];
	struct cpus cpus;
	unsigned total = 0;

	if (!sysfs_read(root, text, sizeof(text), "%s",
			constant->is_topology ? "online" : constant->file) ||
	    !cpus_parse(&cpus, text))
		return 0;
	/* Count each set of siblings once, at its first CPU. */
	for (unsigned cpu = 0; cpu < CPUS_MAX; cpu++)
		total += cpus_has(&cpus, cpu) &&
			 (!constant->is_topology ||
			  (sysfs_read(root, text, sizeof(text),
				      "cpu%u/topology/%s", cpu,
				      constant->file) &&
			   strtoul(text, NULL, 10) == cpu));
	return total;
}

bool constants_find(const char *name, double *out, struct error *err)
{
	AUTO_CLOSE int root = sysfs_open("devices/system/cpu");
	char active[8];

	if (strcasecmp(name, "smt_on") == 0) {
		*out = sysfs_read(root, active, sizeof(active), "smt/active") &&
		       string_is(active, "1");
		return true;
	}
	for (size_t i = 0; i < COUNT_OF(constants); i++) {
		if (strcasecmp(name, constants[i].name) != 0)
			continue;
		*out = count(root, &constants[i]);
		return *out > 0 ||
		       error_set(
			       err,
			       "sysfs does not give #%s; write its value instead",
			       name);
	}
	return error_usage(err, "#%s is not known; write its value instead",
			   name);
}
