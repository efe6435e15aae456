#include "perf/resume/stop_timer.h"

#include "base/clock.h"
#include "base/proc_dir.h"
#include "base/util.h"
#include "base/worker.h"
#include "inferior/live/proc_status.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

enum {
	TICK_MS = 100
};

static void fire(struct stop_timer *alarm)
{
	int tids[64] = { alarm->tid };
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", alarm->pid);

	long count = alarm->tid ? 1 : proc_dir_list(path, tids, COUNT_OF(tids));

	__atomic_store_n(&alarm->fired, true, __ATOMIC_RELEASE);
	for (long i = 0; i < count && i < (long)COUNT_OF(tids); i++)
		if (proc_status_state(tids[i]) &&
		    syscall(SYS_tgkill, alarm->pid, tids[i], SIGSTOP) == 0) {
			alarm->has_sent = true;
			return;
		}
}

static int time_to_next_look(const struct stop_timer *alarm, uint64_t elapsed)
{
	int left = clock_timeout(elapsed, alarm->hurry_ns ?: alarm->after_ns);

	return alarm->has_sent || left > TICK_MS ? TICK_MS : left ?: 1;
}

/* It fires until it is cancelled, since a SIGCONT discards our SIGSTOP. */
static void *run(void *argument)
{
	struct stop_timer *alarm = argument;
	struct pollfd events[] = { { alarm->cancel_fd, POLLIN, 0 },
				   { alarm->interrupt_fd, POLLIN, 0 } };
	uint64_t started = clock_now();

	for (;;) {
		struct signalfd_siginfo signal;

		poll(events, COUNT_OF(events),
		     time_to_next_look(alarm, clock_now() - started));
		if (events[0].revents)
			return NULL;
		alarm->interrupted |=
			read(alarm->interrupt_fd, &signal, sizeof(signal)) > 0;
		if (alarm->has_sent || alarm->interrupted ||
		    clock_now() - started >= alarm->after_ns ||
		    (alarm->tick && alarm->tick(alarm->context)))
			fire(alarm);
	}
}

static void release(struct stop_timer *alarm)
{
	close_indirect(&alarm->cancel_fd);
	close_indirect(&alarm->interrupt_fd);
	pthread_sigmask(SIG_SETMASK, &alarm->usual_mask, NULL);
}

bool stop_timer_start(struct stop_timer *alarm, struct error *err)
{
	sigset_t interrupt;

	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	pthread_sigmask(SIG_BLOCK, &interrupt, &alarm->usual_mask);
	alarm->interrupt_fd =
		signalfd(-1, &interrupt, SFD_CLOEXEC | SFD_NONBLOCK);
	alarm->cancel_fd = eventfd(0, EFD_CLOEXEC);
	if (alarm->cancel_fd < 0 || alarm->interrupt_fd < 0)
		error_set(err, "cannot make a timer: %m");
	else if (worker_start(&alarm->thread, run, alarm, err))
		return true;
	release(alarm);
	return false;
}

void stop_timer_stop(struct stop_timer *alarm)
{
	eventfd_write(alarm->cancel_fd, 1);
	pthread_join(alarm->thread, NULL);
	release(alarm);
}
