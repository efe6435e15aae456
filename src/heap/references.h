/* Who points into an object, and through whom a root reaches it. */
#pragma once

#include "heap/object.h"

/* What is pointed into: an object, or else a block, a variable or one byte. */
struct referent {
	uint64_t start, size;
	struct place place;
	struct object object;
};

struct reference {
	uint64_t address; /* of the pointer; 0 if it is in a register */
	uint64_t value;
	uint8_t reg;
	const struct os_thread *thread; /* whose register */
};

struct references {
	ARRAY(struct reference) list;
	bool limited; /* the search stopped at its limit */
};

void references_fini(struct references *references);

bool referent_find(struct atlas *atlas, uint64_t address, struct referent *out,
		   struct error *err);

/* Where REFERENCE is. */
struct place references_place(struct atlas *atlas,
			      const struct reference *reference);

/* Fill OUT with at most LIMIT, from outside REFERENT and from memory in use. */
bool references_find(struct atlas *atlas, const struct referent *referent,
		     uint64_t limit, struct references *out, struct error *err);

/*
 * Fill OUT with a shortest chain from a coroutine, a thread or a global to
 * REFERENT. It stays empty if none is found; OUT->limited says that some
 * chains were not followed.
 */
bool references_find_path(struct atlas *atlas, const struct referent *referent,
			  struct references *out, struct error *err);
