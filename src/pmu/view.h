/* A target at one moment. Unlike other commands, ours do without coroutines. */
#pragma once

#include "coro/snapshot.h"

typedef bool view_attach(struct target *target, struct error *err);

/* A zeroed one is empty. */
struct view {
	struct target *target;	   /* NULL where there is none */
	struct snapshot *snapshot; /* NULL where it has no coroutines */
	struct error why_not;
};

/* False if there is no target, or on Ctrl-C. */
bool view_init(struct view *view, view_attach *attach, struct caveats *caveats,
	       struct error *err);
void view_fini(struct view *view);
