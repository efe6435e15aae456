/* Which coroutine a descriptor belongs to, when nobody polls it. */
#pragma once

#include "diagnose/checks.h"

/*
 * One of FDS, a set, that CORO polls or has the library's handle for: as its
 * argument, in its handler, or in its outer frames. -1 if there is none.
 */
int fd_holder_find(struct checks *checks, const struct coro *coro,
		   const struct map *fds);
