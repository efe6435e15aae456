#include "inferior/live/thread_state.h"

#include "base/clock.h"
#include "base/file.h"
#include "inferior/live/process.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

enum { USER_TIME_FIELD = 14 };

static int open_in_cgroup(const char *mount, const char *group,
			  const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/fs/cgroup%s%.*s/%s", mount,
		 (int)strcspn(group, "\n"), group, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/*
 * Version 1 has a hierarchy for the freezer, and version 2 one for everything.
 */
static int open_freezer(int pid, int tid)
{
	char groups[4096] = "\n";

	process_read_text(pid, tid, "cgroup", groups + 1, sizeof(groups) - 1);

	const char *old = strstr(groups, ":freezer:");
	const char *unified = strstr(groups, "\n0::");

	if (old && !string_starts(old, ":freezer:/\n"))
		return open_in_cgroup("/freezer", old + strlen(":freezer:"),
				      "freezer.state");
	if (!unified)
		return -1;
	return open_in_cgroup(
		access("/sys/fs/cgroup/unified", F_OK) == 0 ? "/unified" : "",
		unified + strlen("\n0::"), "cgroup.events");
}

struct thread_files thread_files_open(int pid, int tid)
{
	return (struct thread_files){ process_open_file(pid, tid, "stat"),
				      process_open_file(pid, tid, "schedstat"),
				      open_freezer(pid, tid) };
}

void thread_files_close(struct thread_files *files)
{
	close_indirect(&files->stat);
	close_indirect(&files->schedstat);
	close_indirect(&files->freezer);
}

/* One call reads all of such a file. */
static char *read_text(int fd, char *room, size_t size)
{
	ssize_t got = fd < 0 ? 0 : pread(fd, room, size - 1, 0);

	room[got > 0 ? got : 0] = '\0';
	return room;
}

static bool is_frozen(int freezer)
{
	char text[64];

	return strstr(read_text(freezer, text, sizeof(text)), "frozen 1") ||
	       strstr(text, "FROZEN");
}

static enum thread_activity activity_of(char letter, bool frozen)
{
	switch (letter) {
	case 'R':
		return THREAD_IS_RUNNABLE;
	case 'T':
		return THREAD_IS_STOPPED;
	case 't':
		return THREAD_IS_TRACED;
	case 'Z':
	case 'X':
		return THREAD_IS_GONE;
	default:
		if (frozen)
			return THREAD_IS_FROZEN;
		return letter == 'S' ? THREAD_IS_ASLEEP : THREAD_IS_ON_DISK;
	}
}

struct thread_state thread_state_read(const struct thread_files *files)
{
	char text[1024];
	char *at = strrchr(read_text(files->stat, text, sizeof(text)), ')');

	if (!at || !at[1])
		return (struct thread_state){ .activity = THREAD_IS_GONE };

	bool frozen = at[2] != 'R' && is_frozen(files->freezer);
	struct thread_state state = { .activity = activity_of(at[2], frozen),
				      .is_frozen = frozen };

	for (int field = 2; at && field < USER_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (at) {
		state.user_ticks = strtoull(at, &at, 10);
		state.system_ticks = strtoull(at, NULL, 10);
	}
	/* A kernel may be built without schedstat, which is more precise. */
	state.cpu_ns = strtoull(read_text(files->schedstat, text, sizeof(text)),
				NULL, 10)
			       ?: (state.user_ticks + state.system_ticks) *
					  (SECOND / sysconf(_SC_CLK_TCK));
	return state;
}

struct thread_state thread_state_of(int pid, int tid)
{
	CLEANUP(thread_files_close)
	struct thread_files files = thread_files_open(pid, tid);

	return thread_state_read(&files);
}
