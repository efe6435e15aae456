#include "inferior/live/process_facts.h"

#include "base/file.h"
#include "inferior/live/proc_status.h"
#include "inferior/live/process.h"
#include "inferior/live/syscall.h"
#include "inferior/live/thread_state.h"

#include <dirent.h>
#include <jansson.h>
#include <stdio.h>

uint64_t saved_number(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

const char *saved_string(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

const json_t *saved_item(const struct target *target, const char *list,
			 int number)
{
	char key[16];

	snprintf(key, sizeof(key), "%d", number);
	return json_object_get(json_object_get(target->saved_facts, list), key);
}

static struct thread_facts saved_thread(const json_t *saved)
{
	struct thread_facts facts = {
		.is_known = saved,
		.is_stopped = saved_number(saved, "stopped"),
		.is_frozen = saved_number(saved, "frozen"),
		.is_blocked = saved_number(saved, "blocked"),
		.fd = (int)saved_number(saved, "fd"),
		.first_argument = saved_number(saved, "first_argument"),
		.cpu_ns = saved_number(saved, "cpu_ns"),
		.blocks = saved_number(saved, "blocks"),
	};

	snprintf(facts.syscall, sizeof(facts.syscall), "%s",
		 saved_string(saved, "syscall"));
	snprintf(facts.path, sizeof(facts.path), "%s",
		 saved_string(saved, "path"));
	return facts;
}

/* After our stop, a thread needs a moment on a CPU to go back into its call. */
static struct thread_state settled_state(int pid, int tid)
{
	enum { LOOKS_MAX = 50, PAUSE_US = 500, ENOUGH_NS = 500000 };
	struct thread_state state = thread_state_of(pid, tid);
	uint64_t before = state.cpu_ns;

	for (int i = 0; i < LOOKS_MAX && state.activity == THREAD_IS_RUNNABLE &&
			state.cpu_ns - before < ENOUGH_NS;
	     i++) {
		usleep(PAUSE_US);
		state = thread_state_of(pid, tid);
	}
	return state;
}

struct thread_facts thread_facts_of(const struct target *target,
				    const struct os_thread *thread)
{
	if (!thread)
		return (struct thread_facts){ 0 };
	if (target->kind != TARGET_PROCESS)
		return saved_thread(saved_item(target, "threads", thread->tid));

	struct thread_state state = settled_state(target->pid, thread->tid);
	struct syscall call;
	struct thread_facts facts = {
		.is_known = state.activity != THREAD_IS_GONE,
		.is_stopped = thread->is_in_group_stop ||
			      state.activity == THREAD_IS_STOPPED,
		.is_frozen = state.is_frozen,
		.is_blocked = syscall_read(target->pid, thread->tid, &call) &&
			      call.number >= 0,
		.fd = -1,
		.cpu_ns = state.cpu_ns,
		.blocks = proc_status_number(thread->tid,
					     "voluntary_ctxt_switches", 10),
	};

	if (facts.is_blocked) {
		snprintf(facts.syscall, sizeof(facts.syscall), "%s",
			 syscall_name(target, &call) ?: "");
		syscall_read_path(target, thread->tid, &call, facts.path,
				  sizeof(facts.path));
		facts.fd = syscall_fd(target, &call);
		facts.first_argument = call.arguments[0];
	}
	return facts;
}

static char *read_text(const struct target *target, const char *name,
		       char *room, size_t size)
{
	return process_read_text(target->pid, target->threads.items[0].tid,
				 name, room, size);
}

uint64_t process_read_limit(const struct target *target, const char *label)
{
	char limits[2048];
	char *at = strstr(read_text(target, "limits", limits, sizeof(limits)),
			  label);
	char *end = NULL;
	uint64_t limit = at ? strtoull(at + strlen(label), &end, 10) : 0;

	return at && end != at + strlen(label) ? limit : UINT64_MAX;
}

struct process_limits process_limits_of(const struct target *target)
{
	if (target->kind != TARGET_PROCESS)
		return (struct process_limits){
			saved_number(target->saved_facts, "max_descriptors"),
			saved_number(target->saved_facts, "max_mappings")
		};

	uint64_t descriptors = process_read_limit(target, "Max open files");

	return (struct process_limits){
		descriptors == UINT64_MAX ? 0 : descriptors,
		file_read_number("/proc/sys/vm/max_map_count")
	};
}

/* statm has the pages that are mapped, resident, and backed by a file. */
struct process_size process_size_of(const struct target *target)
{
	const json_t *saved = target->saved_facts;
	char text[256];
	char *at = text;

	if (target->kind != TARGET_PROCESS)
		return (struct process_size){ saved_number(saved, "resident"),
					      saved_number(saved, "in_files"),
					      saved_number(saved, "swapped") };
	strtoull(read_text(target, "statm", text, sizeof(text)), &at, 10);

	struct process_size size = { .resident = strtoull(at, &at, 10) *
						 target->page_size };

	size.in_files = strtoull(at, NULL, 10) * target->page_size;
	size.swapped =
		proc_status_number(target->threads.items[0].tid, "VmSwap", 10)
		<< 10;
	return size;
}

static bool has_open(const char *pid, const char *wanted)
{
	char path[300];
	bool found = false;

	snprintf(path, sizeof(path), "/proc/%s/fd", pid);

	DIR *fds = opendir(path);

	for (const struct dirent *entry;
	     fds && !found && (entry = readdir(fds));) {
		ssize_t size = readlinkat(dirfd(fds), entry->d_name, path,
					  sizeof(path) - 1);

		path[MAX(size, 0)] = '\0';
		found = string_is(path, wanted);
	}
	if (fds)
		closedir(fds);
	return found;
}

static bool other_thread_waits(const struct target *target, int fd)
{
	array_each (thread, &target->threads)
		if (thread_facts_of(target, thread).fd == fd)
			return true;
	return false;
}

bool process_shares_socket(const struct target *target, int fd,
			   const char *path)
{
	if (target->kind != TARGET_PROCESS)
		return saved_number(saved_item(target, "descriptors", fd),
				    "shared");

	bool found = other_thread_waits(target, fd);
	DIR *processes = opendir("/proc");

	for (const struct dirent *entry;
	     processes && !found && (entry = readdir(processes));) {
		long pid = strtol(entry->d_name, NULL, 10);

		found = pid && pid != target->pid && pid != getpid() &&
			has_open(entry->d_name, path);
	}
	if (processes)
		closedir(processes);
	return found;
}
