/*
 * One pointer in a chain, and whether the types along the chain show that it is
 * a real pointer and not stale data.
 */
#pragma once

#include "debuginfo/members.h"
#include "heap/references.h"

struct step {
	struct reference reference;
	struct place place;
	struct member member;
	enum doubt doubt;

	/* Its block's type is known only from the previous step's pointer. */
	bool untyped;
};

/* Classify REFERENCE, which is in PLACE, without using any other step. */
struct step step_new(struct address_map *map, struct reference reference,
		     const struct place *place);

/* Classify an untyped STEP by BEFORE, the pointer to its block. */
void step_follow(struct address_map *map, const struct step *before,
		 struct step *step);
