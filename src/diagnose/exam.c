#include "diagnose/exam.h"

#include "base/interrupt.h"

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

bool exam_run(struct exam *exam, struct error *err)
{
	array_each (coro, &exam->snapshot->coros)
		if (!map_put(&exam->by_address, coro->address, coro))
			return error_no_memory(err);
	if (!incident_init(&exam->incident, exam->snapshot, err) ||
	    !check_stacks(exam, err))
		return false;
	check_integrity(exam);
	check_locks(exam);
	check_io(exam);
	check_load(exam);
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
