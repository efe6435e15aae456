#include "inferior/live/stop_time.h"

#include "base/clock.h"
#include "inferior/live/process.h"
#include "inferior/live/process_facts.h"

#include <sched.h>
#include <sys/syscall.h>

enum { PROCESSOR_FIELD = 39 };

/* `se.exec_start : 1234.567890`, in milliseconds on its CPU's own clock. */
static bool last_ran(int pid, int tid, uint64_t *ns)
{
	char room[512];
	char *at =
		strstr(process_read_text(pid, tid, "sched", room, sizeof(room)),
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
	const char *at = strrchr(
		process_read_text(pid, tid, "stat", room, sizeof(room)), ')');

	for (int field = 2; at && field < PROCESSOR_FIELD; field++)
		at = strchr(at + 1, ' ');
	return at ? strtol(at, NULL, 10) : -1;
}

static bool measure(int pid, int tid, uint64_t theirs, uint64_t *stopped_at)
{
	long cpu = last_cpu(pid, tid);
	cpu_set_t usual;
	cpu_set_t there;
	uint64_t ours;

	if (cpu < 0 || cpu >= CPU_SETSIZE ||
	    sched_getaffinity(0, sizeof(usual), &usual) != 0)
		return false;

	/* Use the same CPU: these clocks omit stolen time, so they differ. */
	CPU_ZERO(&there);
	CPU_SET(cpu, &there);
	if (sched_setaffinity(0, sizeof(there), &there) != 0)
		return false;

	/* Yielding updates our own se.exec_start. */
	sched_yield();

	bool known = last_ran(getpid(), (int)syscall(SYS_gettid), &ours);

	*stopped_at =
		clock_now() - (known && ours > theirs ? ours - theirs : 0);
	sched_setaffinity(0, sizeof(usual), &usual);
	return known;
}

bool stop_time_find(const struct target *target, int tid, struct stop_time *out)
{
	if (target->kind != TARGET_PROCESS) {
		const struct json_t *saved = saved_item(target, "threads", tid);

		*out = (struct stop_time){ saved_number(saved, "real_us"),
					   saved_number(saved,
							"monotonic_us") };
		return out->real_us;
	}

	/* Cache the result, so that commands during one stop agree. */
	static struct {
		uint64_t ran;
		struct stop_time time;
	} recent[64];
	__auto_type known = &recent[(unsigned)tid % COUNT_OF(recent)];
	uint64_t stopped_at = target->stopped_at;
	uint64_t ran = stopped_at;

	if (!ran && !last_ran(target->pid, tid, &ran))
		return false;
	if (known->ran != ran && !stopped_at &&
	    !measure(target->pid, tid, ran, &stopped_at))
		return false;
	if (known->ran != ran)
		known->time = (struct stop_time){ clock_unix_us(stopped_at),
						  stopped_at / 1000 };
	known->ran = ran;
	*out = known->time;
	return true;
}
