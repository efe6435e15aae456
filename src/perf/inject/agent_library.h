/* Having a program open and close the agent's library. */
#pragma once

#include "perf/inject/remote_call.h"

/* The path of the agent, which lies beside our own library; or NULL. */
char *library_find(struct error *err);

/*
 * Have CALLER's program load the file at PATH, and set *ANCHOR to the address
 * of the agent's anchor. A program that cannot open that file, as in a
 * container, gets a copy in memory.
 */
bool library_open(struct remote_call *caller, const struct target *target,
		  const char *path, uint64_t *anchor, struct error *err);

bool library_close(struct remote_call *caller, const struct target *target,
		   uint64_t handle, struct error *err);

/* Fail, with the reason, unless TARGET has the functions for all that. */
bool library_check(const struct target *target, struct error *err);
