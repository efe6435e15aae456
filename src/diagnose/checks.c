#include "diagnose/checks.h"

#include "base/interrupt.h"
#include "coro/second_look.h"
#include "diagnose/observe.h"

struct text *checks_blame(struct checks *checks, struct finding *finding,
			  const struct coro *coro)
{
	address_list_add(&finding->culprits, coro->address);
	if (!finding->next.length)
		text_printf(&finding->next, "st_bt %zu",
			    snapshot_id(checks->snapshot, coro));
	if (finding->described == EVIDENCE_MAX)
		return NULL;
	finding->described++;
	if (finding->evidence.length)
		text_add(&finding->evidence, "\n");
	checks->describe(checks->context, coro, &finding->evidence);
	return &finding->evidence;
}

/* The checks that could be misled if memory changes while it is read. */
static bool check_memory(struct checks *checks, struct error *err)
{
	if (!check_stacks(checks, err))
		return false;
	check_integrity(checks);
	check_locks(checks);
	return true;
}

/* If the process was not stopped, check again only what has not changed. */
static bool recheck_if_running(struct checks *checks, struct error *err)
{
	if (!checks->snapshot->runtime.target->running_while_read ||
	    !checks->findings.list.count)
		return true;
	findings_fini(&checks->findings);
	checks->findings = (struct findings){ 0 };
	checks->overflowed = false;
	return second_look_take(checks->snapshot, err) &&
	       check_memory(checks, err);
}

static bool look_again_at_zombies(struct checks *checks, struct error *err)
{
	array_each (coro, &checks->snapshot->coros)
		if (coro->state == CORO_ZOMBIE &&
		    checks->snapshot->runtime.target->running_while_read)
			return second_look_take(checks->snapshot, err);
	return true;
}

bool checks_run(struct checks *checks, struct error *err)
{
	if (!incident_init(&checks->incident, checks->snapshot, err) ||
	    !check_memory(checks, err) || !recheck_if_running(checks, err))
		return false;
	/* The order matters where one finding explains another. */
	open_files_read(&checks->open_files, checks->descriptors);
	check_crash(checks);
	check_os_locks(checks);
	if (checks->deep)
		check_freed_objects(checks);
	checks->was_stopped = check_stopped(checks);
	if (!checks->was_stopped) {
		observe_schedulers(checks);
		check_hogs(checks);
		check_idle(checks);
	}
	check_listeners(checks);
	if (!look_again_at_zombies(checks, err))
		return false;
	check_zombies(checks);
	check_pile_ups(checks);
	check_upstreams(checks);
	check_closed_fds(checks);
	check_sockets(checks);
	check_limits(checks);
	findings_sort(&checks->findings);
	return interrupt_check(err) && no_memory_check(err);
}

void checks_fini(struct checks *checks)
{
	findings_fini(&checks->findings);
	incident_fini(&checks->incident);
	open_files_fini(&checks->open_files);
	map_fini(&checks->explained, NULL);
	free(checks->observations);
}
