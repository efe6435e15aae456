/* Classifies an x86-64 instruction as a branch, in the way Intel PT does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	BRANCH_BYTES = 16 /* more than any instruction has */
};

enum branch_kind {
	BRANCH_NONE,
	BRANCH_CONDITIONAL,
	BRANCH_JUMP,
	BRANCH_CALL,
	BRANCH_RETURN,
	BRANCH_SYSTEM_CALL,
	BRANCH_TRAP, /* int3, and the like, which cannot be stepped */
};

struct branch {
	enum branch_kind kind;
	bool indirect;
	bool pushes_flags, pops_flags;
	unsigned size; /* in bytes, of a conditional branch or a direct call */
};

struct branch branch_classify(const uint8_t code[BRANCH_BYTES]);
