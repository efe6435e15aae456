/*
 * A name for a group's stack that is the same in every run of one build, on
 * any machine. Users store these, so the recipe never changes.
 */
#pragma once

#include "coro/snapshot.h"

enum {
	SIGNATURE_SIZE = 17
};

void signature_of(struct snapshot *snapshot, const struct coro *coro,
		  char out[SIGNATURE_SIZE]);
