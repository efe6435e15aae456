#include "commands/gate.h"

#include "coro/second_look.h"

bool gate_pass(struct request *request, const char *option, struct error *err)
{
	struct snapshot *snapshot = &request->snapshot;
	const char *damage = request->warnings.damage;

	if (!damage)
		return true;
	if (request->target->running_while_read) {
		if (!second_look_take(snapshot, err))
			return false;
		if (!snapshot->damage.count)
			return true;
		damage = snapshot->damage.items[0].text;
	}
	request->answered = true;
	return error_set(err, "cannot tell whether --%s passes: %s", option,
			 damage);
}
