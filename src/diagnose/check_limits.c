/* The system's limits: on mappings, on descriptors and on cores. */
#include "base/file.h"
#include "diagnose/checks.h"
#include "inferior/live/proc_status.h"
#include "inferior/live/process.h"
#include "inferior/live/process_facts.h"

#include <fcntl.h>

enum {
	DEFAULT_MAP_LIMIT = 65530,
	NEAR_PERCENT = 90,
	ENVIRONMENT_MAX = 1 << 17,
};

static void check_mappings(struct checks *checks)
{
	const struct target *target = checks->snapshot->runtime.target;
	uint64_t setting = process_limits_of(target).mappings;
	uint64_t limit = setting ?: DEFAULT_MAP_LIMIT;
	uint64_t count = target->region_count;

	/* A core with many more had a higher limit. */
	if (count * 100 < limit * NEAR_PERCENT || count > limit + 16)
		return;

	struct finding *finding =
		findings_add(&checks->findings, FINDING_MAP_LIMIT);

	text_printf(&finding->message,
		    "the process has %" PRIu64
		    " mappings, and vm.max_map_count %s %" PRIu64
		    ", at which st_thread_create fails",
		    count, setting ? "is" : "is by default", limit);
	text_printf(
		&finding->evidence,
		"%zu coroutines; a stack with guard pages takes two mappings\n"
		"raise it with `sysctl vm.max_map_count=%" PRIu64
		"`, or build State Threads with -DMALLOC_STACK",
		checks->snapshot->coros.count, 4 * limit);
	text_add(&finding->next, "show_coroutines --group");
}

static void check_descriptors(struct checks *checks)
{
	const struct target *target = checks->snapshot->runtime.target;
	const struct open_files *files = &checks->open_files;
	uint64_t limit = process_limits_of(target).descriptors;
	size_t below = 0;

	/* A limit that was lowered leaves the descriptors above it open. */
	array_each (open, &files->list)
		below += (uint64_t)open->fd < limit;
	if (!limit || below * 100 < limit * NEAR_PERCENT)
		return;

	struct finding *finding =
		findings_add(&checks->findings, FINDING_FD_LIMIT);

	text_printf(
		&finding->message,
		"the process uses %zu of its %" PRIu64
		" descriptors; with none left, accept and open fail with EMFILE",
		below, limit);
	text_printf(
		&finding->evidence,
		"%zu are TCP or UDP sockets, and %zu are something else\n`prlimit --pid %d --nofile=%" PRIu64
		":` raises the limit now, up to the hard one",
		files->sockets.count, files->list.count - files->sockets.count,
		target->pid, 4 * limit);
	text_add(&finding->next, "show_coroutines --group-by handler");
}

static bool is_on(const char *environment, size_t size, const char *option)
{
	const char *at = memmem(environment, size, option, strlen(option));

	return at && at + strlen(option) < environment + size &&
	       strchr("1ty", at[strlen(option)]);
}

/* Why AddressSanitizer would exit without a core, or NULL. */
static const char *sanitizer_obstacle(int pid, int tid, bool limited)
{
	AUTO_FREE char *environment = malloc(ENVIRONMENT_MAX);

	if (!no_memory_unless(environment))
		return NULL;

	size_t size = process_read_file(pid, tid, "environ", environment,
					ENVIRONMENT_MAX);

	if (limited || !is_on(environment, size, "abort_on_error="))
		return "would leave no core: AddressSanitizer turns cores off";
	return is_on(environment, size, "fast_unwind_on_fatal=")
		       ? NULL
		       : "may leave no core: AddressSanitizer exits if its own "
			 "unwinder runs off a coroutine's stack";
}

/* The kernel gives root the files of a process that it will not dump. */
static bool is_undumpable(int pid, int tid)
{
	AUTO_CLOSE int fd = process_open_file(pid, tid, "status");
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_uid == 0 &&
	       proc_status_number(tid, "Uid", 10) != 0;
}

static void check_core(struct checks *checks)
{
	const struct target *target = checks->snapshot->runtime.target;
	int tid = target->threads.items[0].tid;
	int pid = target->pid;
	bool limited = !process_read_limit(target, "Max core file size");
	const char *sanitized = target_is_sanitized(target)
					? sanitizer_obstacle(pid, tid, limited)
					: NULL;

	if (!limited && !sanitized && !is_undumpable(pid, tid))
		return;

	struct finding *finding =
		findings_add(&checks->findings, FINDING_NO_CORE);

	text_printf(
		&finding->message, "a crash %s",
		sanitized ? sanitized
		: limited ? "would leave no core: the limit on their size is 0"
			  : "would leave no core: the process has changed its "
			    "user, and is not dumpable");
	if (sanitized)
		text_add(&finding->evidence,
			 "start it with "
			 "ASAN_OPTIONS=abort_on_error=1:disable_coredump=0:"
			 "fast_unwind_on_fatal=1, "
			 "after `ulimit -c unlimited`");
	else if (limited)
		text_printf(
			&finding->evidence,
			"`prlimit --pid %d --core=unlimited` removes the limit now",
			pid);
	else
		text_add(&finding->evidence,
			 "see fs.suid_dumpable, or PR_SET_DUMPABLE");
	text_add(&finding->next, "st_export --output now.core");
}

void check_limits(struct checks *checks)
{
	check_mappings(checks);
	check_descriptors(checks);
	if (checks->snapshot->runtime.target->kind == TARGET_PROCESS)
		check_core(checks);
}
