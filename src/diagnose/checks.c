#include "diagnose/checks.h"

#include "base/interrupt.h"
#include "coro/second_look.h"

struct text *exam_blame(struct exam *exam, struct finding *finding,
			const struct coro *coro)
{
	findings_name(&exam->findings, &finding->culprits, coro->address);
	if (!finding->next.length)
		text_printf(&finding->next, "st_bt %zu",
			    snapshot_id(exam->snapshot, coro));
	if (finding->described == EVIDENCE_MAX)
		return NULL;
	finding->described++;
	if (finding->evidence.length)
		text_add(&finding->evidence, "\n");
	exam->describe(exam, coro, &finding->evidence);
	return &finding->evidence;
}

/* The checks that a change during the reading of memory could mislead. */
static bool check_memory(struct exam *exam, struct error *err)
{
	if (!check_stacks(exam, err))
		return false;
	check_integrity(exam);
	check_locks(exam);
	check_zombies(exam);
	return true;
}

/* In a process that was not stopped, check again what has kept still. */
static bool confirm(struct exam *exam, struct error *err)
{
	if (!exam->snapshot->runtime.target->running_while_read ||
	    !exam->findings.list.count)
		return true;
	findings_fini(&exam->findings);
	exam->findings = (struct findings){ 0 };
	exam->overflowed = false;
	exam->leaving = 0;
	return second_look_take(exam->snapshot, err) && check_memory(exam, err);
}

bool exam_run(struct exam *exam, struct error *err)
{
	array_each (coro, &exam->snapshot->coros)
		if (!map_put(&exam->by_address, coro->address, coro))
			return error_no_memory(err);
	if (!incident_init(&exam->incident, exam->snapshot, err) ||
	    !check_memory(exam, err) || !confirm(exam, err))
		return false;
	check_hogs(exam);
	check_piles(exam);
	check_io(exam);
	check_limits(exam);
	return interrupt_check(err) &&
	       (findings_finish(&exam->findings) || error_no_memory(err));
}

void exam_fini(struct exam *exam)
{
	map_fini(&exam->by_address, NULL);
	findings_fini(&exam->findings);
	incident_fini(&exam->incident);
}
