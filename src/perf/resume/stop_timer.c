#include "perf/resume/stop_timer.h"

#include "base/clock.h"
#include "base/proc_dir.h"
#include "base/util.h"
#include "base/worker.h"
#include "inferior/live/proc_status.h"

#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

enum { TICK_MS = 100 };

static void fire(struct stop_timer *timer)
{
	int tids[64] = { timer->tid };
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", timer->pid);

	long count = timer->tid ? 1 : proc_dir_list(path, tids, COUNT_OF(tids));

	if (timer->on_fire)
		timer->on_fire(timer->context);
	/* Set this first, so that the runner expects the signal. */
	__atomic_store_n(&timer->fired, true, __ATOMIC_RELEASE);
	for (long i = 0; i < count && i < (long)COUNT_OF(tids); i++)
		if (proc_status_state(tids[i]) &&
		    syscall(SYS_tgkill, timer->pid, tids[i], SIGSTOP) == 0) {
			timer->has_sent = true;
			return;
		}
}

static int poll_timeout(const struct stop_timer *timer, uint64_t elapsed)
{
	int left = clock_timeout(elapsed, timer->hurry_ns ?: timer->after_ns);

	return timer->has_sent ? TICK_MS
			       : MIN(left ?: 1, (int)timer->tick_ms ?: TICK_MS);
}

/* Keep firing until cancelled, because a SIGCONT discards a pending SIGSTOP. */
static void *run(void *argument)
{
	struct stop_timer *timer = argument;
	struct pollfd events[] = { { timer->cancel_fd, POLLIN, 0 },
				   { timer->interrupt_fd, POLLIN, 0 } };
	uint64_t started = clock_now();

	for (;;) {
		struct signalfd_siginfo signal;

		poll(events, COUNT_OF(events),
		     poll_timeout(timer, clock_now() - started));
		if (events[0].revents)
			return NULL;
		timer->interrupted |=
			read(timer->interrupt_fd, &signal, sizeof(signal)) > 0;
		if (timer->has_sent || timer->interrupted ||
		    clock_now() - started >= timer->after_ns ||
		    (timer->tick && timer->tick(timer->context)))
			fire(timer);
	}
}

static void release(struct stop_timer *timer)
{
	close_indirect(&timer->cancel_fd);
	close_indirect(&timer->interrupt_fd);
	pthread_sigmask(SIG_SETMASK, &timer->saved_mask, NULL);
}

bool stop_timer_start(struct stop_timer *timer, struct error *err)
{
	sigset_t interrupt;

	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	pthread_sigmask(SIG_BLOCK, &interrupt, &timer->saved_mask);
	timer->interrupt_fd =
		signalfd(-1, &interrupt, SFD_CLOEXEC | SFD_NONBLOCK);
	timer->cancel_fd = eventfd(0, EFD_CLOEXEC);
	if (timer->cancel_fd < 0 || timer->interrupt_fd < 0)
		error_set(err, "cannot make a timer: %m");
	else if (worker_start(&timer->thread, run, timer, err))
		return true;
	release(timer);
	return false;
}

void stop_timer_stop(struct stop_timer *timer)
{
	eventfd_write(timer->cancel_fd, 1);
	pthread_join(timer->thread, NULL);
	release(timer);
}
