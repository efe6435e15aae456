/* The steps from a C++ object to a nested member, computed once from DWARF. */
#pragma once

#include "inferior/target.h"

enum { MEMBER_STEPS_MAX = 12 };

struct member_path {
	bool found;
	Dwarf_Die type; /* of the last member, without typedefs */
	size_t count;
	struct member_step {
		enum {
			STEP_ADD,
			STEP_FOLLOW,
			STEP_VIRTUAL_BASE, /* its offset is in the vtable */
		} kind;
		uint64_t offset;
	} steps[MEMBER_STEPS_MAX];
};

/* Whether CLASS is called NAME, or derives from a class that is. */
bool member_class_is(const struct module *module, Dwarf_Die *class,
		     const char *name);

/*
 * NAMES is a path such as `info.req.app`, and may go through pointers and base
 * classes. Underscores at either end of a member's name are ignored.
 */
struct member_path member_path_find(const struct module *module,
				    Dwarf_Die *class, const char *names);

/* The path to the base that a DW_TAG_inheritance names. TYPE is not set. */
struct member_path member_path_to_base(Dwarf_Die *inheritance);

/* The member's address, or 0 where a pointer is null or memory is missing. */
uint64_t member_path_follow(struct target *target,
			    const struct member_path *path, uint64_t object);
