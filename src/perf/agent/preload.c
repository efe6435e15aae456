/* Counting from the program's start, where LD_PRELOAD names the agent. */
#include "base/util.h"
#include "perf/agent/agent.h"
#include "perf/agent/own_symbols.h"
#include "perf/collector/event_attrs.h"
#include "perf/collector/seccomp_trial.h"
#include "perf/event/generic.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

static struct plan plan;

static bool complain(const char *problem, const char *text)
{
	dprintf(STDERR_FILENO, "stplugin: not counting: %s%s\n", problem, text);
	return false;
}

static bool add_event(const char *name)
{
	const struct generic_event *known = generic_event_find(name);
	struct plan_event *event = &plan.events[plan.event_count];

	if (!known)
		return complain("STPLUGIN_EVENTS takes hardware and software "
				"events only, not ",
				name);
	if (plan.event_count == EVENTS_MAX)
		return complain("too many events, at ", name);

	struct event_part how = { known->type, { known->config }, -1 };

	snprintf(event->name, sizeof(event->name), "%s", name);
	snprintf(event->unit, sizeof(event->unit), "%s",
		 attrs_is_clock(&how) ? "ns" : "");
	event->scale = 1;
	plan.parts[plan.part_count++] =
		(struct plan_part){ plan.event_count++, how };
	return true;
}

static bool add_events(const char *list)
{
	while (*(list += strspn(list, ", "))) {
		int size = (int)strcspn(list, ", ");
		char name[EVENT_NAME_MAX + 1];

		snprintf(name, sizeof(name), "%.*s", size, list);
		if (!add_event(name))
			return false;
		list += size;
	}
	return plan.event_count || complain("STPLUGIN_EVENTS is empty", "");
}

static bool choose_mode(const char *name)
{
	if (string_is(name, "exact"))
		plan.mode = MODE_EXACT;
	else if (name && !string_is(name, "sample"))
		return complain("STPLUGIN_MODE is exact or sample, not ", name);
	else
		plan.mode = name ? MODE_SAMPLE : MODE_AUTO;
	if (plan.runtime.switch_at)
		return true;
	if (plan.mode == MODE_EXACT)
		return complain("exact mode needs the symbol ",
				coro_functions[FUNCTION_SWITCH]);
	if (plan.mode == MODE_AUTO)
		plan.mode = MODE_SAMPLE;
	return true;
}

static bool find_runtime(void)
{
	const char *const names[] = { coro_functions[FUNCTION_SWITCH],
				      coro_functions[FUNCTION_FREE_STACK],
				      coro_functions[FUNCTION_EXIT] };
	uint64_t found[COUNT_OF(names)] = { 0 };

	own_symbols_find(names, found, COUNT_OF(names));
	plan.runtime.layout.word_size = sizeof(void *);
	plan.runtime.switch_at = found[0];
	plan.runtime.exit_at = found[1] ?: found[2];
	return plan.runtime.switch_at || plan.runtime.exit_at;
}

static bool dry_run(void)
{
	return agent_dry_run(&plan);
}

static void begin(void)
{
	int before = errno;
	long cause;

	if (!seccomp_trial(dry_run))
		complain(
			"a seccomp filter forbids it, and could kill the program",
			"");
	else if ((cause = agent_begin(&plan, true)))
		complain("cannot start a thread: ", strerror((int)cause));
	errno = before;
}

static bool is_preloaded(void)
{
	const char *list = getenv("LD_PRELOAD");
	const struct link_map *self = agent_link_map();

	return list && self && strstr(list, path_name(self->l_name));
}

__attribute__((constructor)) static void preload(void)
{
	const char *events = getenv("STPLUGIN_EVENTS");

	if (!is_preloaded())
		return;
	stplugin_anchor.handle = 0; /* it cannot be unloaded */

	/* The server's children inherit LD_PRELOAD: leave them alone. */
	if ((!find_runtime() && !events) ||
	    !add_events(events ?: PLAN_DEFAULT_EVENTS) ||
	    !choose_mode(getenv("STPLUGIN_MODE")))
		return;
	for (long cpu = sysconf(_SC_NPROCESSORS_CONF); cpu-- > 0;)
		if (cpu < CPUS_MAX)
			plan.cpus.bits[cpu / 64] |= UINT64_C(1) << cpu % 64;
	begin();

	/* A daemon is a child, and threads do not survive a fork. */
	pthread_atfork(NULL, NULL, begin);
}
