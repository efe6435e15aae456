/*
 * The newest data that an AUX device has written about one thread, and that
 * thread's newest switches. The kernel leaves its own rings out of cores, so we
 * keep this copy. It is part of the table's stored format.
 */
#pragma once

#include "perf/collector/table.h"

/* This is put among the device's bytes at a place where some were lost. */
#define AUX_HISTORY_GAP "stplugin:lost\177\177\177"

enum {
	AUX_HISTORY_GAP_SIZE = sizeof(AUX_HISTORY_GAP) - 1,
	AUX_HISTORIES_SIZE_MAX = 1 << 28, /* bytes, of all threads together */
};

struct aux_history_mark {
	uint64_t number; /* of the switch, from 1 */
	uint64_t time;	 /* on the device's clock */
	uint64_t sp;	 /* of the coroutine that leaves */
	uint64_t next;	 /* the coroutine that it switches to */
};

/* BYTES is two rings, of table.aux_history_size each: data, and then marks. */
struct aux_history {
	uint64_t tid;
	uint64_t begun, written; /* bytes in all; unequal during a write */
	uint64_t mark_count;	 /* marks in all */
	uint64_t switches;	 /* including those whose marks were lost */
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

/* For the collector only, which has the histories in its own memory. */
static inline struct aux_history *aux_history_of(const struct table *table,
						 size_t index)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (struct aux_history *)(uintptr_t)aux_history_address(table,
								    index);
}

void aux_history_add_bytes(struct aux_history *history, size_t ring_size,
			   const void *bytes, size_t size);
void aux_history_add_mark(struct aux_history *history, size_t ring_size,
			  struct aux_history_mark mark);
