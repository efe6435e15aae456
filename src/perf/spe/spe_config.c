#include "perf/spe/spe_config.h"

#include "perf/event/terms.h"

#include <stdio.h>

static const char PREFIX[] = "arm_spe";

enum {
	DEFAULT_PERIOD = 8192,
	AUX_HISTORY_SIZE = 1 << 27,
};

/* The directory of EVENT's device if that is an SPE, or -1. */
static int open_device(const struct event *event)
{
	AUTO_CLOSE int root = sysfs_open(SYSFS_DEVICES);
	AUTO_NAMES struct names names = { 0 };
	char path[SYSFS_VALUE_MAX];

	sysfs_list(root, &names, IGNORE_ERROR, ".");
	array_each (name, &names.list)
		if (event->parts.count && string_starts(*name, PREFIX) &&
		    sysfs_read_number(root, *name, "type") ==
			    event->parts.items->type) {
			snprintf(path, sizeof(path), "%s/%s", SYSFS_DEVICES,
				 *name);
			return sysfs_open(path);
		}
	return -1;
}

bool spe_config_matches(const struct event *event)
{
	AUTO_CLOSE int device = open_device(event);

	return device >= 0 || string_starts(event->name, PREFIX);
}

/* The bit of `config` that the term KEY sets, or 0. */
static uint64_t bit_of(int device, const char *key)
{
	char format[SYSFS_VALUE_MAX];
	uint64_t config[EVENT_CONFIGS] = { 0 };

	if (sysfs_read(device, format, sizeof(format), "format/%s", key))
		term_place(&(struct term){ key, NULL }, format, config,
			   IGNORE_ERROR);
	return config[0];
}

bool spe_config_plan(struct plan *plan, const struct event *event,
		     struct error *err)
{
	static const char *const defaults[] = { "ts_enable", "pa_enable" };
	AUTO_CLOSE int device = open_device(event);
	uint64_t min_period = sysfs_read_number(device, "caps", "min_interval");
	struct plan_aux *aux = &plan->aux;

	if (plan->event_count > 1 || plan->system_wide || plan->some_cpus ||
	    plan->recording.frequency)
		return error_usage(
			err,
			"Arm SPE samples only the program's threads, with the "
			"period of -c; give no other event, -F, -a or -C");
	if (device < 0)
		return error_set(err,
				 "%s; Arm SPE needs an Armv8.2 CPU that has it "
				 "and the module arm_spe_pmu, and virtual "
				 "machines seldom have it",
				 event->absent
					 ?: "that device is of another kind");
	*aux = (struct plan_aux){
		.how = *event->parts.items,
		.privileged = bit_of(device, "pa_enable"),
		.period = plan->recording.period ?: DEFAULT_PERIOD,
		.user_only = event->user_only,
		.kernel_only = event->kernel_only,
		.aux_history_size = AUX_HISTORY_SIZE,
		.keeps_first = true,
	};
	if (aux->period < min_period)
		return error_usage(err,
				   "this device needs -c %" PRIu64 " or more",
				   min_period);
	for (size_t i = 0; i < COUNT_OF(defaults); i++)
		if (!strstr(event->name, defaults[i]))
			aux->how.config[0] |= bit_of(device, defaults[i]);
	aux->is_unmarked = aux->how.config[0] & bit_of(device, "pct_enable");
	plan->events->is_aux = true;
	plan->part_count = 0;
	return true;
}

void spe_config_set_threads(struct plan *plan, const struct target *target,
			    struct warnings *warnings)
{
	struct plan_aux *aux = &plan->aux;

	plan->recording = (struct plan_recording){ 0 };
	plan->runtime.exit_at = 0;
	array_each (thread, &target->threads)
		if (aux->tid_count < TABLE_AUX_THREADS_MAX)
			aux->tids[aux->tid_count++] = thread->tid;
	if (aux->tid_count < target->threads.count)
		warnings_add_damage(warnings,
				    "only the first %d threads are sampled",
				    TABLE_AUX_THREADS_MAX);
}
