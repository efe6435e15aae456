#include "coro/second_look.h"

enum {
	LOOKS = 3,
	PAUSE_US = 5000, /* so that the process gets a CPU in between */
};

static bool is_unchanged(const struct coro *then, const struct coro *now)
{
	return now && now->state == then->state && now->sp == then->sp &&
	       now->pc == then->pc && now->due == then->due &&
	       now->wait_owner == then->wait_owner;
}

static bool has_damage(const struct snapshot *snapshot,
		       const struct damage *wanted)
{
	array_each (damage, &snapshot->damage)
		if (damage->text == wanted->text &&
		    damage->coroutine == wanted->coroutine &&
		    damage->lost == wanted->lost &&
		    damage->detail == wanted->detail)
			return true;
	return false;
}

static bool look_again(struct snapshot *snapshot, struct error *err)
{
	struct target *target = snapshot->runtime.target;
	CLEANUP(snapshot_fini) struct snapshot later = { 0 };

	usleep(PAUSE_US);
	target_clear_cache(target);
	if (!snapshot_init(&later, snapshot->cache,
			   (snapshot->detail & SNAPSHOT_WAITS) |
				   SNAPSHOT_MEMORY_ONLY,
			   err))
		return false;
	array_keep_if(damage, &snapshot->damage, has_damage(&later, damage));
	array_each (coro, &snapshot->coros)
		coro->changed |= !is_unchanged(
			coro, snapshot_coro(&later, coro->address));
	return no_memory_check(err);
}

bool second_look_take(struct snapshot *snapshot, struct error *err)
{
	struct target *target = snapshot->runtime.target;
	struct warnings *real = target->warnings;
	struct warnings dropped = { 0 };
	bool ok = true;

	target->warnings = &dropped;
	for (int i = 0; ok && i < LOOKS && !snapshot->has_second_look; i++)
		ok = look_again(snapshot, err);
	snapshot->has_second_look = true;
	target->warnings = real;
	warnings_fini(&dropped);
	return ok;
}
