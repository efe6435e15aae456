/*
 * What every version and build of State Threads has in common. This needs only
 * libc, since the agent uses it too.
 */
#pragma once

#include <stdint.h>

enum {
	STATE_COUNT = 8, /* enum coro_state has State Threads' own numbers */
	PRIVATE_DATA_WORDS = 16, /* they follow a coroutine's struct */
};

enum coro_flags {
	CORO_FLAG_PRIMORDIAL = 0x01,
	CORO_FLAG_IDLE = 0x02,
	CORO_FLAG_ON_SLEEP_QUEUE = 0x04,
	CORO_FLAGS_ALL = 0x1f,
};

/* The struct members that we read. */
enum field {
	THREAD_STATE,
	THREAD_FLAGS,
	THREAD_START,
	THREAD_ARG,
	THREAD_STACK,
	THREAD_LINKS,
	THREAD_WAIT_LINKS,
	THREAD_TLINK,
	THREAD_DUE,
	THREAD_PRIVATE_DATA,
	THREAD_TERM,
	THREAD_CONTEXT,
	STACK_LINKS,
	STACK_VADDR,
	STACK_BOTTOM,
	STACK_TOP,
	STACK_SP,
	VP_IDLE_THREAD,
	VP_LAST_CLOCK,
	VP_RUN_Q,
	VP_IO_Q,
	VP_ZOMBIE_Q,
	VP_THREAD_Q,
	POLLQ_LINKS,
	POLLQ_THREAD,
	POLLQ_PDS,
	POLLQ_NPDS,
	MUTEX_OWNER,
	MUTEX_WAIT_Q,
	FIELD_COUNT,
};

/* The offset of FIELD if it depends only on the size of a WORD; else 0. */
static inline unsigned fixed_offset(enum field field, unsigned word)
{
	static const struct {
		uint8_t bytes, words;
	} offsets[FIELD_COUNT] = {
		[THREAD_FLAGS] = { 4, 0 },
		[THREAD_START] = { 8, 0 },
		[THREAD_ARG] = { 8, 1 }, /* retval follows it */
		[THREAD_STACK] = { 8, 3 },
		[THREAD_LINKS] = { 8, 4 },
		[THREAD_WAIT_LINKS] = { 8, 6 },
		[STACK_VADDR] = { 0, 2 }, /* two sizes follow it */
		[STACK_BOTTOM] = { 8, 3 },
		[STACK_TOP] = { 8, 4 },
		[STACK_SP] = { 8, 5 },
		[POLLQ_THREAD] = { 0, 2 },
		[POLLQ_PDS] = { 0, 3 },
		[POLLQ_NPDS] = { 0, 4 },
		[MUTEX_WAIT_Q] = { 0, 1 },
	};

	return offsets[field].bytes + offsets[field].words * word;
}

/* Where the frames of the coroutine at ADDRESS begin. */
static inline uint64_t frames_base(uint64_t address)
{
	enum {
		ALIGNMENT = 64,
		PAD_SIZE = 128,
	};

	return address - address % ALIGNMENT - PAD_SIZE;
}
