/* Making a program load and unload the agent's library. */
#pragma once

#include "perf/inject/remote_call.h"

/* The path of the agent, which lies beside our own library; or NULL. */
char *library_find(struct error *err);

/*
 * Make the program load the file at PATH, and set *ANCHOR to the address of the
 * agent's anchor. If the program cannot open that file, as in a container, it
 * loads a copy from a memfd.
 */
bool library_open(struct remote_call *remote, const struct target *target,
		  const char *path, uint64_t *anchor, struct error *err);

bool library_close(struct remote_call *remote, const struct target *target,
		   uint64_t handle, struct error *err);

/* Fail unless TARGET has the libc functions that loading needs. */
bool library_check(const struct target *target, struct error *err);
