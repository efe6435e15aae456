/*
 * The later half of a long list, read by a second thread from the list's end.
 * Reading is nearly all system calls, so that almost halves the time.
 */
#pragma once

#include "coro/snapshot.h"
#include "coro/st/circular_list.h"

#include <pthread.h>

struct half {
	struct snapshot snapshot; /* its own, of a copy of the target */
	struct snapshot_cache cache;
	struct warnings warnings;
	struct scheduler scheduler;
	struct ring ring;
	size_t wanted;
	bool (*walk)(struct snapshot *snapshot, struct scheduler *scheduler,
		     struct ring *ring, uint64_t stop, size_t most,
		     struct error *err);
	bool ok;
	pthread_t thread;
};

/* Begin, with WALK set, unless that would not pay. It then needs half_fini. */
bool half_start(struct half *half, const struct snapshot *snapshot,
		const struct scheduler *scheduler, uint64_t head);

/* Wait for it. Return its first link, or 0 if it met any damage. */
uint64_t half_wait(struct half *half);

/* Append its coroutines to SNAPSHOT, as if they had been read there. */
bool half_append(struct half *half, struct snapshot *snapshot,
		 struct scheduler *scheduler, struct error *err);
void half_fini(struct half *half);
