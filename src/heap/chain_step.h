/*
 * One pointer in a chain, and whether the types along the chain show that the
 * program really holds it.
 */
#pragma once

#include "debuginfo/members.h"
#include "heap/references.h"

struct step {
	struct reference reference;
	struct place place;
	struct member member;
	enum doubt doubt;

	/* Its block has no type of its own, so the step before must say. */
	bool untyped;
};

/* Judge REFERENCE, which is in PLACE, as far as that alone allows. */
struct step step_new(struct address_map *map, struct reference reference,
		     const struct place *place);

/* Judge the open STEP by the pointer to its block. */
void step_follow(struct address_map *map, const struct step *before,
		 struct step *step);
