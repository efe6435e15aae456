#include "perf/collector/event_attrs.h"

#include "base/util.h"
#include "perf/collector/sample.h"
#include "perf/collector/system.h"

#include <linux/hw_breakpoint.h>
#include <time.h>

enum {
	/*
	 * The kernel's timer is never faster, yet it reports the period asked
	 * for.
	 */
	CLOCK_PERIOD_MIN_NS = 10000,
	LOCATOR_PERIOD_NS = 9700000,
	/* Enough to reach from an exiting coroutine's frames to its struct. */
	EXIT_STACK_SIZE = 2048,
	WAKE_AT_BYTES = 1 << 15,
};

static struct perf_event_attr counter(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){
		.type = type,
		.config = config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static struct perf_event_attr marker(uint32_t type, uint64_t config)
{
	struct perf_event_attr attr = counter(type, config);

	attr.sample_period = 1;
	attr.sample_type = SAMPLE_BASICS;
	attr.sample_regs_user = UINT64_C(1) << SAMPLE_SP_BIT;
	attr.exclude_kernel = attr.exclude_hv = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = WAKE_AT_BYTES;
	return attr;
}

static struct perf_event_attr breakpoint(uint64_t address)
{
	struct perf_event_attr attr = marker(PERF_TYPE_BREAKPOINT, 0);

	attr.bp_type = HW_BREAKPOINT_X;
	attr.bp_addr = address;
	attr.bp_len = sizeof(long);
	return attr;
}

bool attrs_needs_kernel(const struct event_part *part)
{
	return part->type == PERF_TYPE_TRACEPOINT ||
	       (part->type == PERF_TYPE_SOFTWARE &&
		(part->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		 part->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS));
}

/*
 * The kernel refuses more than its limit. Near the limit it throttles, which
 * stops the counter too, so that the total is too low.
 */
unsigned attrs_frequency(void)
{
	return MAX(1,
		   MIN(system_sample_rate_limit() / 3, ATTRS_USUAL_FREQUENCY));
}

static void set_sampling(struct perf_event_attr *attr,
			 const struct event_part *part,
			 const struct plan_recording *recording,
			 unsigned frequency)
{
	bool is_countable = attrs_is_software(part) && !attrs_is_clock(part);

	attr->sample_type = SAMPLE_BASICS;
	attr->sample_regs_user = UINT64_C(1) << SAMPLE_SP_BIT;
	attr->freq =
		!recording->period && (recording->frequency || !is_countable);
	if (attr->freq)
		attr->sample_freq = recording->frequency ?: frequency;
	else
		attr->sample_period =
			MAX(recording->period,
			    attrs_is_clock(part) ? CLOCK_PERIOD_MIN_NS : 1);

	/* If asked for the period, the kernel samples every occurrence. */
	if (is_countable && recording->period > 1)
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
	if (!recording->stack_size)
		return;

	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER;
	if (part->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW;
	attr->sample_regs_user |= recording->regs_mask;
	attr->sample_stack_user = recording->stack_size;
	attr->exclude_callchain_user = 1;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
}

struct perf_event_attr attrs_event(const struct plan *plan,
				   const struct plan_part *part,
				   unsigned frequency, bool user_only)
{
	const struct plan_event *event = &plan->events[part->event];
	struct perf_event_attr attr =
		counter(part->how.type, part->how.config[0]);

	attr.config1 = part->how.config[1];
	attr.config2 = part->how.config[2];
	attr.exclude_user = event->kernel_only;
	attr.exclude_kernel = event->user_only || user_only;
	attr.exclude_hv = attr.exclude_user || attr.exclude_kernel;
	if (frequency)
		set_sampling(&attr, &part->how, &plan->recording, frequency);
	return attr;
}

void attrs_set_inherit_thread(struct perf_event_attr *attr)
{
	struct {
		uint64_t earlier : 35, inherit_thread : 1, later : 28;
	} flags;
	char *place = (char *)attr +
		      offsetof(struct perf_event_attr, read_format) +
		      sizeof(attr->read_format);

	memcpy(&flags, place, sizeof(flags));
	flags.inherit_thread = 1;
	memcpy(place, &flags, sizeof(flags));
}

struct perf_event_attr attrs_threads(void)
{
	struct perf_event_attr attr =
		marker(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attr.task = 1;
	return attr;
}

struct perf_event_attr attrs_exit(uint64_t address)
{
	struct perf_event_attr attr = breakpoint(address);

	attr.sample_type |= PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = EXIT_STACK_SIZE;
	return attr;
}

struct perf_event_attr attrs_switch(uint64_t address)
{
	struct perf_event_attr attr = breakpoint(address);

	attr.sample_type |= PERF_SAMPLE_READ;
	attr.read_format |= PERF_FORMAT_GROUP;
	return attr;
}

struct perf_event_attr attrs_locator(void)
{
	struct perf_event_attr attr =
		marker(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

	attr.sample_period = LOCATOR_PERIOD_NS;
	return attr;
}

struct perf_event_attr attrs_device(const struct plan_aux *aux,
				    bool unprivileged)
{
	struct perf_event_attr attr =
		counter(aux->how.type, aux->how.config[0]);

	attr.config &= unprivileged ? ~aux->privileged : UINT64_MAX;
	attr.config1 = aux->how.config[1];
	attr.config2 = aux->how.config[2];
	attr.sample_period = aux->period;
	attr.exclude_user = aux->kernel_only;
	attr.exclude_kernel =
		aux->user_only || (unprivileged && !aux->kernel_only);
	attr.exclude_hv = attr.exclude_user || attr.exclude_kernel;

	/* Without a watermark, a thread that never blocks reports no data. */
	attr.aux_watermark = WAKE_AT_BYTES;
	return attr;
}

struct perf_event_attr attrs_mark(uint64_t address)
{
	struct perf_event_attr attr = attrs_switch(address);

	attr.sample_regs_user |= UINT64_C(1) << SAMPLE_ARGUMENT_BIT;
	attr.clockid = CLOCK_MONOTONIC_RAW;
	return attr;
}
