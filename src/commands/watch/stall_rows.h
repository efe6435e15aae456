/* The stalls of a watch, each with its coroutine and its stack. */
#pragma once

#include "commands/command.h"
#include "watch/watch.h"

enum { STALL_ROWS_MAX = 100000 };

/* What was seen at one moment of a stall. */
struct stall_evidence {
	uint64_t time;
	uint64_t coroutine; /* 0 if it is unknown, or none is to blame */
	struct identity identity;
	const char *handler;
	const struct stack *stack;  /* NULL if there is none */
	const char *syscall, *path; /* each may be NULL */
};

struct stall_row {
	struct stall stall;
	int tid;
	struct stall_evidence evidence;
	size_t group; /* from 1, worst first; set by stall_rows_group */
};

/* Stalls with the same cause and stack. */
struct stall_group {
	uint64_t key;
	const struct stall_row *worst;
	size_t count;
	uint64_t total_ns;
};

/* Zero it, and set REQUEST. */
struct stall_rows {
	struct request *request;
	ARRAY(struct stall_row) list;
	size_t count; /* of stalls, which may be more than LIST keeps */
	ARRAY(struct stall_group) groups;

	struct map latest; /* evidence, by scheduler and by being blocked */
	struct map strings;
};

void stall_rows_fini(struct stall_rows *rows);

/* Take the events that WATCH has so far. */
void stall_rows_update(struct stall_rows *rows, struct watch *watch);

/* At the end: put LIST in order of time, and fill GROUPS, worst first. */
void stall_rows_group(struct stall_rows *rows);
