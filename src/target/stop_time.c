#include "target/stop_time.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/util.h"
#include "target/process.h"

#include <sched.h>
#include <sys/syscall.h>

enum {
	PROCESSOR_FIELD = 39
};

static char *read_start(int pid, int tid, const char *name, char *room,
			size_t size)
{
	AUTO_CLOSE int fd = process_open_file(pid, tid, name);

	room[file_read_at(fd, 0, room, size - 1)] = '\0';
	return room;
}

/* `se.exec_start : 1234.567890`, in milliseconds on its CPU's own clock. */
static bool last_ran(int pid, int tid, uint64_t *ns)
{
	char room[512];
	char *at = strstr(read_start(pid, tid, "sched", room, sizeof(room)),
			  "\nse.exec_start");

	if (!at || !(at = strchr(at, ':')))
		return false;
	*ns = strtoull(at + 1, &at, 10) * MILLISECOND;
	*ns += *at == '.' ? strtoull(at + 1, NULL, 10) : 0;
	return true;
}

static long last_cpu(int pid, int tid)
{
	char room[1024];
	const char *at =
		strrchr(read_start(pid, tid, "stat", room, sizeof(room)), ')');

	for (int field = 2; at && field < PROCESSOR_FIELD; field++)
		at = strchr(at + 1, ' ');
	return at ? strtol(at, NULL, 10) : -1;
}

bool stop_time_ago(const struct target *target, int tid, uint64_t *ago_ns)
{
	long cpu = last_cpu(target->pid, tid);
	cpu_set_t usual;
	cpu_set_t there;
	uint64_t theirs;
	uint64_t ours;

	if (target->stopped_at) {
		*ago_ns = clock_now() - target->stopped_at;
		return true;
	}
	if (cpu < 0 || cpu >= CPU_SETSIZE ||
	    !last_ran(target->pid, tid, &theirs) ||
	    sched_getaffinity(0, sizeof(usual), &usual) != 0)
		return false;

	/* Those clocks leave out stolen time, so each CPU's drifts its own way.
	 */
	CPU_ZERO(&there);
	CPU_SET(cpu, &there);
	if (sched_setaffinity(0, sizeof(there), &there) != 0)
		return false;

	bool known = last_ran(getpid(), (int)syscall(SYS_gettid), &ours);

	sched_setaffinity(0, sizeof(usual), &usual);
	*ago_ns = known && ours > theirs ? ours - theirs : 0;
	return known;
}
