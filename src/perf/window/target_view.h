/* A target at one moment. For the pmu commands, it need not have coroutines. */
#pragma once

#include "coro/snapshot.h"
#include "srs/srs.h"

typedef bool view_attach(struct target *target, struct error *err);

/* A zeroed one is empty. */
struct view {
	struct target *target;	   /* NULL where there is none */
	struct snapshot *snapshot; /* NULL where it has no coroutines */
	struct snapshot storage;
	struct snapshot_cache cache;
	struct identities identities;
	struct error why_not;
};

/* False if there is no target, or on Ctrl-C. */
bool view_init(struct view *view, view_attach *attach,
	       const struct runtime *known, unsigned detail,
	       struct warnings *warnings, struct error *err);
void view_fini(struct view *view);

/* Who the living coroutine with this START and ARG is, if that can be told. */
struct identity view_identity(struct view *view, enum coro_kind kind,
			      uint64_t start, uint64_t arg);
