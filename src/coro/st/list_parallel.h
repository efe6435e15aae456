/*
 * The second half of a long list, read backward by a second thread. Reading is
 * nearly all system calls, so this almost halves the time.
 */
#pragma once

#include "coro/snapshot.h"
#include "coro/st/circular_list.h"

#include <pthread.h>

struct tail_reader {
	struct snapshot snapshot; /* its own, of a copy of the target */
	struct snapshot_cache cache;
	struct warnings warnings;
	struct scheduler scheduler;
	struct list_walk list;
	size_t wanted;
	bool (*walk)(struct snapshot *snapshot, struct scheduler *scheduler,
		     struct list_walk *list, uint64_t stop, size_t most,
		     struct error *err);
	bool ok;
	pthread_t thread;
};

/*
 * Start the thread, with WALK set. False if the list is short or we have one
 * CPU. After true, call tail_reader_wait and tail_reader_fini.
 */
bool tail_reader_start(struct tail_reader *tail,
		       const struct snapshot *snapshot,
		       const struct scheduler *scheduler, uint64_t head);

/* Wait for the thread. Return the last link that it read, or 0 after damage. */
uint64_t tail_reader_wait(struct tail_reader *tail);

/* Append its coroutines to SNAPSHOT, as if they had been read there. */
bool tail_reader_append(struct tail_reader *tail, struct snapshot *snapshot,
			struct scheduler *scheduler, struct error *err);
void tail_reader_fini(struct tail_reader *tail);
