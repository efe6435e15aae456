#include "srs/normal_behaviour.h"

#include "base/util.h"

/* Who joins a coroutine that has exited. */
enum joiner {
	JOINER_UNKNOWN,
	JOINER_OWNER,	   /* its stream or session, when that ends */
	JOINER_CONNECTION, /* the coroutine with the same id, when it next runs
			    */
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

void srs_normal_fini(struct srs_normal *habits)
{
	map_fini(&habits->waking, NULL);
}

/* The name comes first: in a process that runs on, the handler may be gone. */
static enum joiner joiner_of(struct srs_normal *habits,
			     const struct coro *zombie)
{
	struct identity who = identities_get_label(habits->identities, zombie);

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (string_is(who.name, kinds[i].name))
			return kinds[i].joiner;
	if (who.name)
		who = identities_get(habits->identities, zombie);
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (string_is(who.handler_class, kinds[i].handler_class))
			return kinds[i].joiner;
	return JOINER_UNKNOWN;
}

bool srs_normal_keeps_zombie(struct srs_normal *habits,
			     const struct coro *zombie)
{
	const struct runtime *runtime = &habits->identities->snapshot->runtime;
	uint64_t error;

	/* Its return value follows its argument. */
	return joiner_of(habits, zombie) == JOINER_OWNER &&
	       runtime_read(runtime,
			    zombie->address + runtime->target->arch->word_size,
			    THREAD_ARG, &error) &&
	       !error;
}

static void survey(struct srs_normal *habits)
{
	const struct snapshot *snapshot = habits->identities->snapshot;

	habits->surveyed = true;
	array_each (coro, &snapshot->coros) {
		bool awake = coro->state <= CORO_RUNNABLE;

		if (!awake && !coro->has_timeout)
			continue;

		struct identity who =
			identities_get_label(habits->identities, coro);

		habits->manager_is_awake |=
			awake && string_is(who.name, "manager");
		if (who.cid &&
		    !map_put(&habits->waking, (uintptr_t)who.cid, coro))
			no_memory_note();
	}
}

bool srs_normal_will_join(struct srs_normal *habits, const struct coro *zombie)
{
	enum joiner joiner = joiner_of(habits, zombie);

	if (joiner != JOINER_CONNECTION && joiner != JOINER_MANAGER)
		return false;
	if (!habits->surveyed)
		survey(habits);
	if (joiner == JOINER_MANAGER)
		return habits->manager_is_awake;
	return map_get(&habits->waking, (uintptr_t)identities_get_label(
						habits->identities, zombie)
						.cid);
}

bool srs_normal_calls_out(const char *symbol)
{
	return string_starts(symbol, "_ZN12SrsHttpHooks") ||
	       string_starts(symbol, "_ZN13SrsHttpClient");
}
