#include "perf/window/planner.h"

#include "perf/event/open_errors.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/resource.h>

void planner_add_events(struct plan *plan, const struct events *events)
{
	array_each (event, &events->list) {
		struct plan_event *out = &plan->events[plan->event_count];

		*out = (struct plan_event){ .scale = event->scale,
					    .group = event->group,
					    .user_only = event->user_only,
					    .kernel_only = event->kernel_only };
		snprintf(out->name, sizeof(out->name), "%s", event->name);
		memcpy(out->unit, event->unit, sizeof(out->unit));
		if (!event->parts.count)
			out->absent = event->denied ? EACCES : ENOENT;
		array_each (part, &event->parts)
			plan->parts[plan->part_count++] =
				(struct plan_part){ plan->event_count, *part };
		plan->event_count++;
	}
}

/* A breakpoint will be set here, so check that it lies in the module. */
static uint64_t find_function(const struct target *target, const char *name)
{
	struct symbol symbol;

	array_each (module, &target->modules)
		if (module_symbol_named(module, name, &symbol) &&
		    target_module_at(target, symbol.address) == module)
			return symbol.address & ~target->non_address_bits;
	return 0;
}

static void describe_runtime(const struct view *view, struct plan_runtime *out)
{
	const struct target *target = view->target;

	out->layout.word_size = target->arch->word_size;
	out->switch_at = find_function(target, coro_functions[FUNCTION_SWITCH]);
	out->exit_at =
		find_function(target, coro_functions[FUNCTION_FREE_STACK])
			?: find_function(target, coro_functions[FUNCTION_EXIT]);
	if (!view->snapshot)
		return;

	const struct runtime *runtime = &view->snapshot->runtime;

	out->layout = runtime_shape_layout(runtime);
	array_each (scheduler, &runtime->schedulers)
		if (scheduler->thread &&
		    out->scheduler_count < PLAN_THREADS_MAX)
			out->schedulers[out->scheduler_count++] =
				scheduler->thread->tid;
}

static bool choose_cpus(struct plan *plan, struct error *err)
{
	struct cpus online;

	if (!cpus_online(&online, err))
		return false;
	if (!plan->some_cpus)
		plan->cpus = online;
	for (unsigned cpu = 0; cpu < CPUS_MAX; cpu++)
		if (cpus_has(&plan->cpus, cpu) && !cpus_has(&online, cpu))
			return error_usage(err, "CPU %u is not online", cpu);
	return true;
}

bool planner_set_target(struct plan *plan, const struct view *view,
			struct error *err)
{
	if (!choose_cpus(plan, err))
		return false;
	if (view->target) {
		plan->pid = view->target->pid;
		describe_runtime(view, &plan->runtime);
	}
	if (plan->mode == MODE_EXACT && !plan->runtime.switch_at)
		return error_set(err,
				 "exact mode needs the symbol %s, which the "
				 "program lacks; use --mode sample",
				 coro_functions[FUNCTION_SWITCH]);
	if (plan->mode == MODE_AUTO && !plan->runtime.switch_at)
		plan->mode = MODE_SAMPLE;
	return true;
}

void planner_write_fd_shortage(const struct table *table, struct text *out)
{
	struct rlimit limit;

	if (table->helper_tid || getrlimit(RLIMIT_NOFILE, &limit) != 0)
		text_add(out, "the program's limit on open files");
	else
		text_printf(out, "the hard limit of %llu open files",
			    (unsigned long long)limit.rlim_max);
	text_add(out, " is too low for a descriptor for each event, thread and "
		      "CPU; raise `ulimit -n`, or ask for fewer events");
}

static bool is_refusal(uint64_t error)
{
	return error == EACCES || error == EPERM;
}

bool planner_was_multiplexed(const struct table *table)
{
	return table->stage == STAGE_GROUP && table->error == EBUSY;
}

const char *planner_why_inexact(const struct table *table)
{
	if (!table->error)
		return NULL;
	if (table->error == EMFILE && table->stage != STAGE_DESCRIPTORS)
		return "there are too few descriptors for exact mode";
	if (planner_was_multiplexed(table))
		return "exact mode needs the hardware counters all the time";
	if (table->stage == STAGE_GROUP)
		return "the events do not fit in one group";
	if (table->stage == STAGE_BUFFERS && table->state != TABLE_FAILED)
		return "exact mode needs more locked memory; raise `ulimit -l`";
	if (table->stage != STAGE_BREAKPOINT || is_refusal(table->error))
		return NULL;
	return remedy_anywhere(PERF_TYPE_BREAKPOINT, (int)table->error);
}

const char *planner_remedy(const struct table_event *event,
			   const struct events *events)
{
	array_each (known, &events->list)
		if (known->absent && string_is(known->name, event->name))
			return known->absent;
	return (events->elsewhere ? remedy_anywhere : remedy_here)(
		event->type, (int)event->error);
}

const char *planner_error_label(const struct table_event *event)
{
	return is_refusal(event->error) ? "not permitted" : "not supported";
}

static bool explain_failure(const struct table *table, struct error *err)
{
	static const char *const stages[] = {
		[STAGE_MEMORY] = "cannot map the collector's memory",
		[STAGE_DESCRIPTORS] = "cannot set up the collector",
		[STAGE_THREADS] = "cannot list the threads",
		[STAGE_EVENTS] = "cannot open the events",
		[STAGE_BUFFERS] = ("cannot map the kernel's buffers; raise "
				   "`ulimit -l` or perf_event_mlock_kb"),
		[STAGE_BREAKPOINT] = "cannot set the breakpoint",
		[STAGE_GROUP] = "cannot open the events as one group",
	};

	if (table->error == EMFILE) {
		AUTO_TEXT struct text cause = { 0 };

		planner_write_fd_shortage(table, &cause);
		return error_set(err, "cannot open the events: %s",
				 text_string(&cause));
	}
	if (table->stage == STAGE_THREADS && table->error == E2BIG)
		return error_set(
			err,
			"the program has more than %d threads, which is the limit",
			PLAN_THREADS_MAX);
	if (table->stage == STAGE_EVENTS && table->error == E2BIG)
		return error_set(err,
				 "this kernel's perf_event_open is too old; "
				 "it needs Linux 4.1, or CentOS 7.9's 3.10");
	if (table->stage == STAGE_BREAKPOINT && is_refusal(table->error))
		return error_set(
			err, "%s: %s", stages[STAGE_EVENTS],
			remedy_here(PERF_TYPE_BREAKPOINT, (int)table->error));
	if (table->stage == STAGE_DEVICE)
		return error_set(err, "cannot open the tracing device: %s",
				 table->error == EINVAL
					 ? "the kernel refuses these terms"
					 : remedy_here(PERF_TYPE_MAX,
						       (int)table->error));
	if (planner_why_inexact(table))
		return error_set(
			err, "exact mode is impossible: %s; use --mode sample",
			planner_why_inexact(table));
	return error_set(
		err, "%s: %s", stages[table->stage],
		table->stage == STAGE_EVENTS
			? remedy_here(PERF_TYPE_SOFTWARE, (int)table->error)
			: strerror((int)table->error));
}

bool planner_check(const struct table *table, struct error *err)
{
	return table->state != TABLE_FAILED || explain_failure(table, err);
}
