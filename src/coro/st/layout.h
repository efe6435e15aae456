/* Where the members of State Threads' structs are in one build of it. */
#pragma once

#include "inferior/target.h"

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

struct field_name {
	const char *type, *member;
};

extern const struct field_name field_names[FIELD_COUNT];

/* No struct is larger, and every field lies at least 8 bytes short of it. */
enum {
	LAYOUT_STRUCT_MAX = 2048
};

struct layout {
	uint16_t at[FIELD_COUNT];
	uint16_t thread_size; /* 0 while the layout is unknown */
	bool inferred;
	bool has_list; /* a -DDEBUG build, which has tlink and thread_q */
};

/* Only a -DDEBUG build has these. */
static inline bool field_is_of_list(enum field field)
{
	return field == THREAD_TLINK || field == VP_THREAD_Q;
}

/* Read the layout from MODULE's DWARF. False if that does not describe it. */
bool layout_from_dwarf(const struct arch *arch, const struct module *module,
		       struct layout *out);
