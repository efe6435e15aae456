#include "perf/event/open_errors.h"

#include "perf/event/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>

#define DENIED(capability)                                                     \
	"this user lacks the privilege; run as root, grant " capability        \
	" or lower kernel.perf_event_paranoid"

#define FILTERED(capability)                                                   \
	"a seccomp filter refuses perf_event_open, as in a container; count "  \
	"from the host, or start it with --cap-add " capability

const char *remedy_anywhere(uint32_t type, int error_number)
{
	bool is_hardware = type == PERF_TYPE_HARDWARE ||
			   type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;

	switch (error_number) {
	case EACCES:
		return DENIED("CAP_PERFMON (on some kernels CAP_SYS_ADMIN)");
	case EPERM:
		return FILTERED("PERFMON (SYS_ADMIN before Docker 23)");
	case E2BIG:
		return "the kernel is too old for one of its terms; config3 "
		       "needs Linux 6.3";
	case ENOENT:
	case EOPNOTSUPP:
	case ENODEV:
		return is_hardware
			       ? "no PMU counts it, as in most virtual "
				 "machines; use a software event such as "
				 "task-clock"
			       : "the kernel or the device lacks it; pmu_list "
				 "shows what there is";
	case EINVAL:
		return "the kernel refuses these settings; try it alone, "
		       "without modifiers, counted rather than sampled";
	case EMFILE:
		return "there are too many open files; raise `ulimit -n` or "
		       "ask for fewer events";
	case ENOSPC:
		return type == PERF_TYPE_BREAKPOINT
			       ? "the debug registers are taken, as by GDB's "
				 "hardware watchpoints; delete one"
			       : "no counter is free; ask for fewer events";
	case EBUSY:
		return "another program has exclusive use of the device; stop "
		       "that profiler or tracer";
	case ENOSYS:
		return "the kernel or its sandbox has no perf_event_open; use "
		       "one with CONFIG_PERF_EVENTS";
	default:
		return "the kernel refuses it; see whether `perf stat` can "
		       "count it, and what dmesg says";
	}
}

/*
 * CAP_PERFMON came with Linux 5.8. Debian and Ubuntu add levels of
 * perf_event_paranoid above 2, at which only CAP_SYS_ADMIN is accepted.
 */
static bool is_perfmon_enough(void)
{
	static const char sysctls[] = "/proc/sys/kernel";
	const uint64_t cap_perfmon = 38;

	/* A negative level is read as 0. */
	return sysfs_read_number(AT_FDCWD, sysctls, "cap_last_cap") >=
		       cap_perfmon &&
	       sysfs_read_number(AT_FDCWD, sysctls, "perf_event_paranoid") <= 2;
}

const char *remedy_here(uint32_t type, int error_number)
{
	if (error_number == EACCES)
		return is_perfmon_enough() ? DENIED("CAP_PERFMON")
					   : DENIED("CAP_SYS_ADMIN");
	if (error_number == EPERM && !is_perfmon_enough())
		return FILTERED("SYS_ADMIN");
	return remedy_anywhere(type, error_number);
}
