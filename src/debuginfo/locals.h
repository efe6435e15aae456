/* From a word of a frame to the variable that it is part of. */
#pragma once

#include "base/text.h"
#include "debuginfo/members.h"
#include "debuginfo/module.h"

struct local_query {
	const struct module *module;
	uint64_t pc;	  /* inside the instruction */
	uint64_t cfa;	  /* 0 if unknown */
	struct regs regs; /* those of the frame that are known */
	uint64_t address;
	uint8_t reg; /* where the word is a register instead, or REG_NONE */

	/* Where a sanitizer lists the variables: the one at ADDRESS, if any. */
	bool has_list;
	const char *listed;
	uint64_t listed_start;
};

enum local_answer {
	LOCAL_UNKNOWN, /* DWARF does not place all that could hold it */
	LOCAL_NONE,
	LOCAL_DATA,
	LOCAL_OBJECT, /* an object with a vtable may start there */
};

/* For the last two, PATH gets the variable and its member, which is OUT. */
enum local_answer local_at(const struct local_query *query, struct text *path,
			   struct member *out);
