#include "perf/collector/aux_history.h"

#include "base/util.h"

/* If a core is taken during the copy, BEGUN and WRITTEN show its range. */
void aux_history_add_bytes(struct aux_history *history, size_t ring_size,
			   const void *bytes, size_t size)
{
	history->begun = history->written + size;
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (size_t done = 0, part; done < size; done += part) {
		size_t at = (history->written + done) % ring_size;

		part = MIN(size - done, ring_size - at);
		memcpy(history->bytes + at, (const char *)bytes + done, part);
	}
	__atomic_store_n(&history->written, history->begun, __ATOMIC_RELEASE);
}

void aux_history_add_mark(struct aux_history *history, size_t ring_size,
			  struct aux_history_mark mark)
{
	size_t at = history->mark_count * sizeof(mark) % ring_size;

	memcpy(history->bytes + ring_size + at, &mark, sizeof(mark));
	__atomic_store_n(&history->mark_count, history->mark_count + 1,
			 __ATOMIC_RELEASE);
}
