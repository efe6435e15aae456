/*
 * The last stretch of what a device has written about one thread, and of that
 * thread's switches. The kernel keeps its own rings out of cores, so this is a
 * copy. It is part of the table's stored format.
 */
#pragma once

#include "perf/collector/table.h"

/* It stands among the device's bytes where some were lost. */
#define AUX_HISTORY_GAP "stplugin:lost\177\177\177"

enum {
	AUX_HISTORY_GAP_SIZE = sizeof(AUX_HISTORY_GAP) - 1,
	AUX_HISTORIES_SIZE_MAX =
		1 << 28, /* of the bytes of all an agent's reels */
};

struct aux_history_mark {
	uint64_t number; /* of the switch, from 1 */
	uint64_t time;	 /* on the device's clock */
	uint64_t sp;	 /* of the coroutine that leaves */
	uint64_t next;	 /* the coroutine that it switches to */
};

/* Two rings follow it, each of the table's aux_history_size: bytes, and then
 * marks. */
struct aux_history {
	uint64_t tid;
	uint64_t begun, written; /* bytes ever; these differ during a write */
	uint64_t mark_count;	 /* likewise ever */
	uint64_t switches;	 /* with those whose marks were lost */
	uint64_t is_marked;	 /* 0 if its switches are not followed */
	uint8_t bytes[];
};

static inline uint64_t aux_history_address(const struct table *table,
					   size_t index)
{
	return table->aux_histories + index * (sizeof(struct aux_history) +
					       2 * table->aux_history_size);
}

static inline size_t aux_histories_total_size(const struct table *table)
{
	return aux_history_address(table, table->aux_history_count) -
	       table->aux_histories;
}

/* For the collector, in whose own memory it is. */
static inline struct aux_history *aux_history_of(const struct table *table,
						 size_t index)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (struct aux_history *)(uintptr_t)aux_history_address(table,
								    index);
}

void aux_history_add_bytes(struct aux_history *reel, size_t aux_history_size,
			   const void *bytes, size_t size);
void aux_history_add_mark(struct aux_history *reel, size_t aux_history_size,
			  struct aux_history_mark mark);
