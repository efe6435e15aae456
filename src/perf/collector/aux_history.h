/*
 * The last stretch of what a device has written about one thread, and of that
 * thread's switches. The kernel keeps its own rings out of cores, so this is a
 * copy. It is part of the table's stored format.
 */
#pragma once

#include "perf/collector/table.h"

/* It stands among the device's bytes where some were lost. */
#define REEL_GAP "stplugin:lost\177\177\177"

enum {
	REEL_GAP_SIZE = sizeof(REEL_GAP) - 1,
	REELS_SIZE_MAX = 1 << 28, /* of the bytes of all an agent's reels */
};

struct reel_mark {
	uint64_t number; /* of the switch, from 1 */
	uint64_t time;	 /* on the device's clock */
	uint64_t sp;	 /* of the coroutine that leaves */
	uint64_t next;	 /* the coroutine that it switches to */
};

/* Two rings follow it, each of the table's reel_size: bytes, and then marks. */
struct reel {
	uint64_t tid;
	uint64_t begun, written; /* bytes ever; these differ during a write */
	uint64_t mark_count;	 /* likewise ever */
	uint64_t switches;	 /* with those whose marks were lost */
	uint64_t is_marked;	 /* 0 if its switches are not followed */
	uint8_t bytes[];
};

static inline uint64_t reel_address(const struct table *table, size_t index)
{
	return table->reels +
	       index * (sizeof(struct reel) + 2 * table->reel_size);
}

static inline size_t reels_size(const struct table *table)
{
	return reel_address(table, table->reel_count) - table->reels;
}

/* For the collector, in whose own memory it is. */
static inline struct reel *reel_of(const struct table *table, size_t index)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (struct reel *)(uintptr_t)reel_address(table, index);
}

void reel_add_bytes(struct reel *reel, size_t reel_size, const void *bytes,
		    size_t size);
void reel_add_mark(struct reel *reel, size_t reel_size, struct reel_mark mark);
