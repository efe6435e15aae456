/*
 * A hash of a group's stack, which is the same in every run of one build, on
 * any machine. Users store signatures, so the algorithm must never change.
 */
#pragma once

#include "coro/snapshot.h"

enum { SIGNATURE_SIZE = 17 };

void signature_of(struct snapshot *snapshot, const struct coro *coro,
		  char out[SIGNATURE_SIZE]);
