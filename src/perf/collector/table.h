/*
 * A collector's results. Cores keep this table, so it is a stored format, which
 * docs/formats.md describes. Flags may be added. Any other change needs a new
 * version, and a reader that still accepts the old one. Apart from the text,
 * the table is 64-bit words in the target's byte order.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

enum {
	TABLE_VERSION = 1,
	TABLE_EVENTS_MAX = 32,
	TABLE_ROWS_MAX = 1 << 17,
	TABLE_INTERVALS_MAX = 4096,
	TABLE_AUX_THREADS_MAX = 64,
	TABLE_PAGE_SIZE = 4096, /* whatever the machine's is */
};

enum table_state {
	TABLE_WAITING,
	TABLE_COUNTING,
	TABLE_EXPIRED, /* its duration is over, but it is not yet done */
	TABLE_DONE,
	TABLE_FAILED,
};

/* What a failed collector was doing. */
enum table_stage {
	STAGE_MEMORY,
	STAGE_DESCRIPTORS,
	STAGE_THREADS,
	STAGE_EVENTS,
	STAGE_BUFFERS,
	STAGE_BREAKPOINT,
	STAGE_GROUP,
	STAGE_DEVICE,
};

enum table_request {
	REQUEST_NONE,
	REQUEST_START,
	REQUEST_READ,
	REQUEST_STOP,
};

enum table_flags {
	TABLE_EXACT = 0x01,
	TABLE_TOO_FAST = 0x02, /* exact mode was given up for its cost */
	TABLE_SEES_EXITS = 0x04,
	TABLE_FULL = 0x08,
	TABLE_SYSTEM_WIDE = 0x10,
	TABLE_SOME_CPUS = 0x20,
	TABLE_MISSED_THREADS = 0x40, /* hardware events missed new threads */
	TABLE_THROTTLED = 0x80,
	TABLE_AUX_STOPPED = 0x100,  /* the device has stopped, as planned */
	TABLE_UNPRIVILEGED = 0x200, /* it records less than was asked */
	TABLE_LOST_ROWS = 0x400,    /* by damage; set only in a reader's copy */
};

enum table_event_flags {
	EVENT_USER_ONLY = 0x1, /* for lack of privilege */
	EVENT_SAMPLED = 0x2,
	EVENT_OF_DEVICE = 0x4, /* it belongs to no task */
	EVENT_IS_CLOCK = 0x8,
};

struct table_event {
	char name[120], unit[16];
	uint64_t scale; /* the bits of a double */
	uint64_t type, flags;
	uint64_t error; /* an errno; 0 if it was opened */
	uint64_t count, enabled_ns, running_ns;
};

enum row_kind {
	ROW_FREE,
	ROW_PAGE,	/* of a stack; KEY is its address */
	ROW_ENDED,	/* a coroutine; KEY is its address */
	ROW_MANY_ENDED, /* KEY is their start function */
	ROW_THREAD,	/* KEY is its id */
	ROW_CPU,
	ROW_INTERVAL, /* KEY is its end, in ns; the counts are totals so far */
};

struct table_row {
	uint64_t kind, key, tid;
	uint64_t start, arg;

	/*
	 * How many coroutines it sums. For a thread, 1 if its counts are exact.
	 * For an interval, its number from 1.
	 */
	uint64_t number;
	uint64_t switches;
	uint64_t counts[]; /* one for each event */
};

struct table {
	uint64_t version;
	uint64_t request; /* from the debugger */
	uint64_t signal;  /* 0; an older agent raises it to answer */
	uint64_t state, flags;
	uint64_t stage, error; /* why it failed, or is not in exact mode */
	uint64_t helper_tid;
	uint64_t elapsed_ns, cost_ns;
	uint64_t samples, lost, unknown_exits;
	uint64_t aux_histories, aux_history_count,
		aux_history_size; /* see aux_history.h */
	uint64_t event_count, row_count;
	struct table_event events[TABLE_EVENTS_MAX];
	uint64_t rows[];
};

struct plan;

/* A table for PLAN, in the state TABLE_WAITING; or NULL. */
struct table *table_new(const struct plan *plan);
void table_free(struct table *table);

/* Record that STAGE has failed with errno, and return false. */
bool table_fail(struct table *table, enum table_stage stage);

/* If errno is EMFILE, record that as a problem that is not fatal. */
void table_note_shortage(struct table *table);

static inline double table_scale(const struct table_event *event)
{
	double scale;

	memcpy(&scale, &event->scale, sizeof(scale));
	return scale;
}

static inline size_t table_row_size(size_t event_count)
{
	return sizeof(struct table_row) + event_count * sizeof(uint64_t);
}

static inline size_t table_size(size_t event_count, size_t row_count)
{
	return sizeof(struct table) + row_count * table_row_size(event_count);
}

static inline struct table_row *table_row(const struct table *table, size_t at)
{
	return (struct table_row *)((char *)table->rows +
				    at * table_row_size(table->event_count));
}

#define HELPER_NAME "stplugin"

/*
 * A harmless system call that programs seldom make. Our code in a program makes
 * it at the places where a debugger should stop the program.
 */
#define MARKER_SYSCALL SYS_getsid

/* The anchor is in the agent's data, where a reader finds it by these bytes. */
#define ANCHOR_MAGIC "stplugin:anchor\177"

struct table_anchor {
	char magic[16];
	uint64_t self;
	uint64_t table; /* 0 while there is none */

	/* The rest is for a debugger of the same release, and is not stored. */
	uint64_t plan_size;
	uint64_t begin, end; /* the addresses of agent_begin and agent_end */
	uint64_t handle;     /* from dlopen; 0 if it was preloaded */
};
