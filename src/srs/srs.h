/* Who a coroutine is, by the C++ objects that its argument leads to. */
#pragma once

#include "base/intern_pool.h"
#include "coro/snapshot.h"
#include "cxx/dynamic_type.h"

/* What is unknown is NULL or 0. */
struct identity {
	const char *arg_class;
	uint64_t arg_object; /* the whole of it, where it has a vtable */

	/* In SRS. */
	const char *name, *cid;
	const char *handler_class;
	uint64_t handler; /* the whole object */
	const char *ip, *stream, *vhost, *role;
	unsigned port;
};

/* A zeroed one, given its snapshot, is empty. */
struct identities {
	struct snapshot *snapshot;
	struct dynamic_types types;
	struct map strings;
	struct srs *srs;
};

void identities_fini(struct identities *identities);

/* Its strings live as long as PERSONAS. */
struct identity identities_get(struct identities *identities,
			       const struct coro *coro);

/* Only the name and the id, which cost less. */
struct identity identities_get_label(struct identities *identities,
				     const struct coro *coro);

bool identities_are_of_srs(const struct identities *identities);

/* Whether the function NAME aborts only because a signal has asked it to. */
bool identities_aborts_on_request(const char *name);
