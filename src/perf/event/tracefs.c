#include "perf/event/tracefs.h"

#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>

/*
 * From linux/mount.h, which is missing or cannot be included on some systems.
 */
enum {
	MOUNT_CLOEXEC = 1,
	MOUNT_CREATE = 6,
	MOUNT_READ_ONLY = 1,
};

static const char need_privilege[] =
	"this user may not read tracefs; run as root, or mount it at "
	"/sys/kernel/tracing for this user's group";

static bool is_denial(int error_number)
{
	return error_number == EACCES || error_number == EPERM;
}

/* Mount tracefs with no mount point. Closing the descriptor unmounts it. */
static int mount_detached(void)
{
#ifdef SYS_fsopen
	AUTO_CLOSE int setup =
		(int)syscall(SYS_fsopen, "tracefs", MOUNT_CLOEXEC);

	if (setup < 0 ||
	    syscall(SYS_fsconfig, setup, MOUNT_CREATE, NULL, NULL, 0) != 0)
		return -1;
	return (int)syscall(SYS_fsmount, setup, MOUNT_CLOEXEC, MOUNT_READ_ONLY);
#else
	errno = ENOSYS;
	return -1;
#endif
}

int tracefs_open(bool *denied, struct error *err)
{
	static const char *const places[] = { "kernel/tracing",
					      "kernel/debug/tracing" };
	int root;

	*denied = false;
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		root = sysfs_open(places[i]);
		if (root >= 0 && faccessat(root, "events", R_OK, 0) == 0)
			return root;
		*denied |= is_denial(errno);
		close_indirect(&root);
	}
	if (!sysfs_stand_in()) {
		root = mount_detached();
		if (root >= 0)
			return root;
		*denied |= is_denial(errno);
	}
	error_set(err, "%s",
		  *denied ? need_privilege
			  : "tracefs is not mounted; as root, run `mount -t "
			    "tracefs none /sys/kernel/tracing`");
	return -1;
}

bool tracefs_match(int root, const char *subsystem, const char *name,
		   struct names *names, struct error *err)
{
	AUTO_NAMES struct names subsystems = { 0 };

	if (!sysfs_list(root, &subsystems, err, "events"))
		return false;
	array_each (outer, &subsystems.list) {
		AUTO_NAMES struct names entries = { 0 };

		if (fnmatch(subsystem, *outer, 0) != 0)
			continue;
		if (!interrupt_check(err) ||
		    !sysfs_list(root, &entries, err, "events/%s", *outer))
			return false;
		array_each (inner, &entries.list) {
			char text[PATH_MAX];

			/* Skip files such as `enable`, which have no id. */
			snprintf(text, sizeof(text), "events/%s/%s/id", *outer,
				 *inner);
			if (fnmatch(name, *inner, 0) != 0 ||
			    faccessat(root, text, F_OK, 0) != 0)
				continue;
			snprintf(text, sizeof(text), "%s:%s", *outer, *inner);
			if (!names_add(names, text, err))
				return false;
		}
	}
	return true;
}

bool tracefs_resolve(struct event *event, const char *name, struct error *err)
{
	struct event_part part = { .type = PERF_TYPE_TRACEPOINT, .cpu = -1 };
	struct error cause;
	AUTO_CLOSE int root = tracefs_open(&event->denied, &cause);
	int length = (int)strcspn(name, ":");
	char *path;
	char id[32];

	if (asprintf(&path, "%.*s/%s", length, name, name + length + 1) < 0)
		return error_no_memory(err);
	event->tracepoint = path;
	if (root < 0)
		return event_set_absent(event, err, "%s", cause.text);
	if (!sysfs_read(root, id, sizeof(id), "events/%s/id", path))
		event->denied = is_denial(errno);
	else if (sysfs_number(id, &part.config[0]))
		return event_add_part(event, part, err);
	if (event->denied)
		return event_set_absent(event, err, "%s", need_privilege);
	return event_set_absent(
		event, err,
		"this kernel has no such tracepoint; see pmu_list %.*s:",
		length, name);
}

bool tracefs_list(struct catalog *catalog, struct error *err)
{
	AUTO_NAMES struct names names = { 0 };
	struct error cause;
	bool denied;
	AUTO_CLOSE int root = tracefs_open(&denied, &cause);

	if (root < 0) {
		warnings_add_damage(catalog->warnings,
				    "tracepoints are not listed: %s",
				    cause.text);
		return true;
	}
	if (!tracefs_match(root, "*", "*", &names, err))
		return false;
	array_each (name, &names.list)
		if (!catalog_add(catalog, EVENT_TRACEPOINT, NULL, err, "%s",
				 *name))
			return false;
	return true;
}
