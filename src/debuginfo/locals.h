/* Finds the local variable that a word of a stack frame belongs to. */
#pragma once

#include "base/text.h"
#include "debuginfo/members.h"
#include "debuginfo/module.h"

struct local_query {
	const struct module *module;
	uint64_t pc;	  /* inside the instruction, not after it */
	uint64_t cfa;	  /* 0 if unknown */
	struct regs regs; /* the frame's, as far as they are known */
	uint64_t address;
	uint8_t reg; /* the register that holds the word, or REG_NONE */

	/* If a sanitizer lists the frame's variables: the one at ADDRESS. */
	bool has_list;
	const char *listed;
	uint64_t listed_start;
};

enum local_answer {
	LOCAL_UNKNOWN, /* a variable with no known location may hold it */
	LOCAL_NONE,
	LOCAL_DATA,
	LOCAL_OBJECT, /* an object with a vtable may start there */
};

/* For LOCAL_DATA and LOCAL_OBJECT, fill OUT, and write its name to PATH. */
enum local_answer local_at(const struct local_query *query, struct text *path,
			   struct member *out);
