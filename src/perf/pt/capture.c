#include "perf/pt/capture.h"

void capture_fini(struct capture *capture)
{
	array_fini(&capture->coroutines);
	aux_streams_fini(&capture->streams);
	if (capture->owns_target)
		target_free(capture->target);
}

bool capture_list_coroutines(struct capture *capture,
			     const struct snapshot *snapshot, struct error *err)
{
	if (!snapshot)
		return true;
	array_each (coro, &snapshot->coros)
		if (!array_add(&capture->coroutines,
			       (struct known_coroutine){ coro->address,
							 coro->start,
							 coro->kind }))
			return error_no_memory(err);
	array_sort(&capture->coroutines, array_by_address);
	return true;
}
