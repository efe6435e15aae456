/*
 * From an address to a coroutine of a snapshot. Each part of the index is made
 * at its first use, and a stack's record is read only when a lookup needs it.
 * A lookup gives NULL if there is no such coroutine, or if memory runs out.
 */
#pragma once

#include "coro/coro.h"

struct snapshot;

struct coro_extent {
	uint64_t address; /* first, for array_floor */
	struct coro *coro;
	struct coro_stack stack;
	bool has_stack; /* STACK has been read */
};

/* A zeroed one has yet to be made. */
struct address_index {
	struct map exact;
	ARRAY(struct coro_extent) sorted; /* all, by their address */
	ARRAY(struct coro_extent) mains;  /* by their stack's bottom */
	unsigned coro_size;		  /* 0 until those two are made */
};

void address_index_fini(struct address_index *index);

/*
 * Read every stack's record now. After that, no lookup but snapshot_coro reads
 * the target or changes the index. False means no memory.
 */
bool snapshot_index_stacks(struct snapshot *snapshot);

/* The coroutine whose own address is ADDRESS. */
struct coro *snapshot_coro(struct snapshot *snapshot, uint64_t address);

/*
 * The coroutine whose struct, stack or guard zone holds ADDRESS. The stacks of
 * main coroutines are left out, since their extent is not recorded.
 */
const struct coro_extent *snapshot_extent_at(struct snapshot *snapshot,
					     uint64_t address);
struct coro *snapshot_coro_at(struct snapshot *snapshot, uint64_t address);

/* The coroutine that has the lowest address above ADDRESS. */
const struct coro_extent *snapshot_extent_above(struct snapshot *snapshot,
						uint64_t address);

/*
 * The coroutine whose stack has some of the SIZE bytes at SP, which are known
 * to be on a stack. A guard zone does not count, since it may share a page with
 * another stack. A main coroutine owns what is near its last sp. SNAPSHOT may
 * be NULL.
 */
const struct coro_extent *snapshot_stack_owner(struct snapshot *snapshot,
					       uint64_t sp, uint64_t size);
