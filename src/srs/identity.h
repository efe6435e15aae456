/* Who a coroutine is, by the C++ objects that its argument leads to. */
#pragma once

#include "base/intern_pool.h"
#include "coro/snapshot.h"
#include "cxx/dynamic_type.h"

/* What is unknown is NULL or 0. */
struct persona {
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
struct personas {
	struct snapshot *snapshot;
	struct dynamic_types types;
	struct map strings;
	struct srs *srs;
};

void personas_fini(struct personas *personas);

/* Its strings live as long as PERSONAS. */
struct persona personas_get(struct personas *personas, const struct coro *coro);

/* Only the name and the id, which cost less. */
struct persona personas_get_label(struct personas *personas,
				  const struct coro *coro);

bool personas_are_of_srs(const struct personas *personas);

/* Whether the function NAME aborts only because a signal has asked it to. */
bool personas_aborts_on_request(const char *name);
