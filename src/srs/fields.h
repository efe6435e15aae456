/* The members of SRS's objects, found by name. What is unknown is NULL or 0. */
#pragma once

#include "cxx/member_path.h"

enum { FIELDS_STRING_MAX = 512 };

struct fields {
	struct target *target;
	const struct module *module;
	struct map *strings; /* the pool of all that these functions return */
};

/* The member FIRST, then REST, of CLASS. With no FIRST, it is not found. */
struct member_path fields_find(const struct fields *fields, Dwarf_Die *class,
			       const char *first, const char *rest);

uint64_t fields_number(const struct fields *fields,
		       const struct member_path *path, uint64_t object);
const char *fields_string(const struct fields *fields,
			  const struct member_path *path, uint64_t object);

/* The id that SRS puts in its log lines. */
const char *fields_cid(const struct fields *fields,
		       const struct member_path *path, uint64_t object);

/* TEXT in the pool. NULL means no memory. */
const char *fields_keep(const struct fields *fields, const char *text);
