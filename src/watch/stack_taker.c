#include "watch/stack_taker.h"

#include "base/clock.h"
#include "base/util.h"
#include "inferior/live/proc_status.h"
#include "inferior/live/process.h"
#include "inferior/live/thread_state.h"
#include "inferior/live/thread_stop.h"
#include "perf/collector/sample.h"
#include "perf/event/open.h"
#include "perf/inject/seccomp.h"

#include <sys/ioctl.h>

enum {
	SAMPLE_TYPE = SAMPLE_BASICS | PERF_SAMPLE_STACK_USER,
	SAMPLE_PERIOD_NS = 200000,
	SAMPLE_WAITS = 5,
	SMALL_IO_MAX = 4096, /* bytes; a signal does not split such a call */
};

static const uint64_t COUNTERS_AGE_MAX = 100 * MILLISECOND;

struct job {
	const struct stack_taker *taker;
	uint64_t top;
	struct stack_sample *out;
	bool done;
};

/* Opening the first event of a system takes milliseconds, so do it early. */
static void open_event(struct stack_taker *taker)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = SAMPLE_PERIOD_NS,
		.sample_type = SAMPLE_TYPE,
		.sample_regs_user = arch_sampled_mask(taker->target->arch),
		.sample_stack_user = STACK_SAMPLE_SIZE,
		.disabled = true,
	};
	int fd = event_open(&attr, NULL, taker->tid, -1, -1);

	attr.exclude_kernel = true;
	if (fd < 0)
		fd = event_open(&attr, NULL, taker->tid, -1, -1);
	if (fd >= 0 &&
	    !ring_buffer_init(&taker->samples, fd, 2UL * STACK_SAMPLE_SIZE)) {
		taker->samples.page = NULL;
		close(fd);
	}
}

void stack_taker_init(struct stack_taker *taker, const struct target *target,
		      int tid, enum stop_method method)
{
	*taker = (struct stack_taker){ .target = target,
				       .tid = tid,
				       .method = method };
	if (seccomp_check_self(IGNORE_ERROR))
		open_event(taker);
}

void stack_taker_fini(struct stack_taker *taker)
{
	if (!taker->samples.page)
		return;
	ring_buffer_fini(&taker->samples);
	close(taker->samples.fd);
}

static void copy_stack(const struct target *target, uint64_t top,
		       struct stack_sample *out)
{
	uint64_t sp = out->regs.value[target->arch->sp];

	out->size = target->memory->read(target->memory, sp, out->bytes,
					 MIN(top - sp, sizeof(out->bytes)));
}

static bool take_blocked(struct job *job)
{
	const struct target *target = job->taker->target;
	struct stack_sample *out = job->out;
	struct syscall after;

	regs_set(&out->regs, target->arch->sp, out->call.sp);
	regs_set(&out->regs, REG_PC, out->call.pc);
	copy_stack(target, job->top, out);
	syscall_read_path(target, job->taker->tid, &out->call, out->path,
			  sizeof(out->path));
	out->is_blocked = true;
	return syscall_read(target->pid, job->taker->tid, &after) &&
	       memcmp(&after, &out->call, sizeof(after)) == 0;
}

static void keep_sample(void *context, const struct perf_event_header *record)
{
	struct job *job = context;
	const struct arch *arch = job->taker->target->arch;
	struct sample sample;

	if (record->type != PERF_RECORD_SAMPLE ||
	    !sample_parse(record, SAMPLE_TYPE, arch_sampled_mask(arch),
			  &sample) ||
	    !sample.regs || !sample.stack)
		return;
	job->out->regs = arch_sampled_regs(arch, sample.regs);
	job->out->size = MIN(sample.stack_size, sizeof(job->out->bytes));
	memcpy(job->out->bytes, sample.stack, job->out->size);
	job->done = true;
}

static bool take_by_perf(struct ring_buffer *samples, struct job *job)
{
	ioctl(samples->fd, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < SAMPLE_WAITS && !job->done; i++) {
		usleep(SAMPLE_PERIOD_NS / 1000);
		ring_buffer_empty(samples, keep_sample, job);
	}
	ioctl(samples->fd, PERF_EVENT_IOC_DISABLE, 0);
	ring_buffer_empty(samples, keep_sample, job);
	return job->done;
}

static uint64_t number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static struct thread_counters read_counters(int pid, int tid)
{
	char io[256];

	process_read_text(pid, tid, "io", io, sizeof(io));
	return (struct thread_counters){
		.time = clock_now(),
		.user_ticks = thread_state_of(pid, tid).user_ticks,
		.io_calls =
			number_after(io, "syscr:") + number_after(io, "syscw:"),
		.io_bytes =
			number_after(io, "rchar:") + number_after(io, "wchar:"),
		.blocks =
			proc_status_number(tid, "voluntary_ctxt_switches", 10),
	};
}

static bool is_safe_to_stop(struct stack_taker *taker)
{
	struct thread_counters now =
		read_counters(taker->target->pid, taker->tid);
	struct thread_counters *earlier = &taker->earlier;

	if (now.time - earlier->time > COUNTERS_AGE_MAX ||
	    now.blocks != earlier->blocks ||
	    now.io_bytes - earlier->io_bytes >
		    (now.io_calls - earlier->io_calls) * SMALL_IO_MAX)
		*earlier = now;
	return now.user_ticks > earlier->user_ticks;
}

static void read_stopped(void *context)
{
	struct job *job = context;

	job->done = stack_taker_read_stopped(job->taker, job->top, job->out);
}

static void start_sample(struct stack_sample *out)
{
	memset(out, 0, offsetof(struct stack_sample, bytes));
	out->call.number = -1;
}

bool stack_taker_read_stopped(const struct stack_taker *taker, uint64_t top,
			      struct stack_sample *out)
{
	struct os_thread thread = { .tid = taker->tid };

	start_sample(out);
	if (!process_read_registers(taker->target, &thread))
		return false;
	out->regs = thread.regs;
	copy_stack(taker->target, top, out);
	return true;
}

bool stack_taker_take(struct stack_taker *taker, uint64_t top,
		      struct stack_sample *out)
{
	struct job job = { taker, top, out, false };

	start_sample(out);
	if (syscall_read(taker->target->pid, taker->tid, &out->call))
		return take_blocked(&job);
	out->call.number = -1;
	if (taker->samples.page)
		return take_by_perf(&taker->samples, &job);
	if (taker->method == STOP_NEVER || !is_safe_to_stop(taker))
		return false;
	if (taker->method == STOP_BY_PTRACE)
		thread_stop_aside(
			&(struct thread_stop){ .pid = taker->target->pid,
					       .running_tid = taker->tid },
			taker->target, read_stopped, &job);
	else
		__atomic_store_n(&taker->wants_stop, true, __ATOMIC_RELEASE);
	return job.done;
}
