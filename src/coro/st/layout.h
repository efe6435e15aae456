/* Where the members of State Threads' structs are in one build of it. */
#pragma once

#include "coro/st/constants.h"
#include "inferior/target.h"

struct field_name {
	const char *type, *member;
};

extern const struct field_name field_names[FIELD_COUNT];

/* No struct is larger, and every field lies at least 8 bytes short of it. */
enum { LAYOUT_STRUCT_MAX = 2048 };

struct layout {
	uint16_t at[FIELD_COUNT];
	uint16_t thread_size; /* 0 while the layout is unknown */
	bool inferred;
	bool has_list; /* a -DDEBUG build, which has tlink and thread_q */
};

/*
 * Their addresses, or for thread-local ones their offsets in a thread's block.
 * A variable that was not found has no name.
 */
struct scheduler_variables {
	struct symbol vp, current, active;
};

/* Only a -DDEBUG build has these. */
static inline bool field_is_of_list(enum field field)
{
	return field == THREAD_TLINK || field == VP_THREAD_Q;
}

/* Read the layout from MODULE's DWARF. False if that does not describe it. */
bool layout_from_dwarf(const struct arch *arch, const struct module *module,
		       struct layout *out);
