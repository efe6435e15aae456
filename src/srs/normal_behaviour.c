/* What a healthy SRS does that would be a fault in another program. */
#include "srs/state.h"

/* Who joins a coroutine that has exited. */
enum joiner {
	JOINER_UNKNOWN,
	JOINER_OWNER,	   /* its stream or session, when that ends */
	JOINER_CONNECTION, /* the coroutine with the same id */
	JOINER_MANAGER,
};

static const struct {
	const char *name, *handler_class;
	enum joiner joiner;
} kinds[] = {
	{ "http-stream", "SrsBufferCache", JOINER_OWNER },
	{ "dtls", "SrsDtlsClientImpl", JOINER_OWNER },
	{ "http-receive", "SrsHttpRecvThread", JOINER_CONNECTION },
	{ "recv", "SrsRecvThread", JOINER_CONNECTION },
	{ "srt-recv", "SrsSrtRecvThread", JOINER_CONNECTION },
	{ "http", "SrsHttpConn", JOINER_MANAGER },
	{ "rtmp", "SrsRtmpConn", JOINER_MANAGER },
	{ "ts-srt", "SrsMpegtsSrtConn", JOINER_MANAGER },
	{ "conn", "SrsConnection", JOINER_MANAGER },
};

/* Try the name first: in a process that is running, the handler may be gone. */
static enum joiner joiner_of(struct identities *identities,
			     const struct coro *zombie)
{
	struct identity who = identities_get_label(identities, zombie);

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (string_is(who.name, kinds[i].name))
			return kinds[i].joiner;
	if (who.name)
		who = identities_get(identities, zombie);
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (string_is(who.handler_class, kinds[i].handler_class))
			return kinds[i].joiner;
	return JOINER_UNKNOWN;
}

/* Find the coroutines that will run again, and so can join a zombie. */
static void find_joiners(struct identities *identities)
{
	struct srs *srs = identities->srs;

	srs->has_joiners = true;
	array_each (coro, &identities->snapshot->coros) {
		bool awake = coro->state <= CORO_RUNNABLE;

		if (!awake && !coro->has_timeout)
			continue;

		struct identity who = identities_get_label(identities, coro);

		srs->manager_is_awake |=
			awake && string_is(who.name, "manager");
		if (who.cid && !map_put(&srs->waking, (uintptr_t)who.cid, coro))
			no_memory_note();
	}
}

enum zombie_fate srs_zombie_fate(struct identities *identities,
				 const struct coro *zombie)
{
	enum joiner joiner = joiner_of(identities, zombie);
	struct srs *srs = identities->srs;
	uint64_t error;

	if (joiner == JOINER_UNKNOWN)
		return ZOMBIE_UNEXPLAINED;
	if (joiner == JOINER_OWNER)
		return coro_read_result(&identities->snapshot->runtime, zombie,
					&error) &&
				       !error
			       ? ZOMBIE_KEPT
			       : ZOMBIE_UNEXPLAINED;
	if (!srs->has_joiners)
		find_joiners(identities);

	const char *cid = identities_get_label(identities, zombie).cid;
	bool soon = joiner == JOINER_MANAGER
			    ? srs->manager_is_awake
			    : map_get(&srs->waking, (uintptr_t)cid) != NULL;

	return soon ? ZOMBIE_JOINED_SOON : ZOMBIE_UNEXPLAINED;
}
