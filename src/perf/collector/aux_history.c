#include "perf/collector/aux_history.h"

#include <string.h>
#include <sys/param.h>

/* A core may be taken at any moment, so the counts come before and after. */
void aux_history_add_bytes(struct aux_history *reel, size_t aux_history_size,
			   const void *bytes, size_t size)
{
	reel->begun = reel->written + size;
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	for (size_t done = 0, part; done < size; done += part) {
		size_t at = (reel->written + done) % aux_history_size;

		part = MIN(size - done, aux_history_size - at);
		memcpy(reel->bytes + at, (const char *)bytes + done, part);
	}
	__atomic_store_n(&reel->written, reel->begun, __ATOMIC_RELEASE);
}

void aux_history_add_mark(struct aux_history *reel, size_t aux_history_size,
			  struct aux_history_mark mark)
{
	size_t at = reel->mark_count * sizeof(mark) % aux_history_size;

	memcpy(reel->bytes + aux_history_size + at, &mark, sizeof(mark));
	__atomic_store_n(&reel->mark_count, reel->mark_count + 1,
			 __ATOMIC_RELEASE);
}
