#include "pmu/alarm.h"

#include "base/clock.h"
#include "base/util.h"
#include "base/worker.h"
#include "collect/system.h"
#include "target/proc_status.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

static bool send_to(struct alarm *alarm, int tid, int signal)
{
	if (!signal || !proc_status_state(tid) ||
	    proc_status_has(tid, "SigBlk", signal) ||
	    syscall(SYS_tgkill, alarm->pid, tid, signal) != 0)
		return false;
	alarm->tid = tid;
	return true;
}

static bool fire(struct alarm *alarm)
{
	const int signals[] = { alarm->signal, SIGSTOP };
	int tids[64] = { alarm->tid };
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", alarm->pid);

	long count = alarm->tid ? 1 : system_list(path, tids, COUNT_OF(tids));

	for (size_t i = 0; i < COUNT_OF(signals); i++)
		for (long j = 0; j < count && j < (long)COUNT_OF(tids); j++)
			if (send_to(alarm, tids[j], signals[i]))
				return true;
	return false;
}

static void *run(void *argument)
{
	struct alarm *alarm = argument;
	struct pollfd cancel = { alarm->cancel_fd, POLLIN, 0 };
	uint64_t deadline = clock_now() + alarm->after_ns;

	while (!alarm->fired) {
		int timeout = clock_timeout(clock_now(), deadline);

		if (poll(&cancel, 1, timeout && timeout < 100 ? timeout : 100) >
		    0)
			break;
		if (clock_now() >= deadline ||
		    (alarm->tick && alarm->tick(alarm->context)))
			alarm->fired = fire(alarm);
	}
	return NULL;
}

bool alarm_start(struct alarm *alarm, struct error *err)
{
	alarm->cancel_fd = eventfd(0, EFD_CLOEXEC);
	if (alarm->cancel_fd < 0)
		return error_set(err, "cannot make a timer: %m");
	if (worker_start(&alarm->thread, run, alarm, err))
		return true;
	close(alarm->cancel_fd);
	return false;
}

void alarm_stop(struct alarm *alarm)
{
	eventfd_write(alarm->cancel_fd, 1);
	pthread_join(alarm->thread, NULL);
	close(alarm->cancel_fd);
}
