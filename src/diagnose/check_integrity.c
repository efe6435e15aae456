/* Damage to the coroutine library's own data. All of it makes one finding. */
#include "coro/integrity.h"
#include "diagnose/checks.h"

struct corruption {
	struct integrity_check check;
	struct checks *checks;
	struct finding *finding; /* made for the first problem */
	size_t problems;
	struct map blamed;  /* the listed coroutines in the finding */
	uint64_t last_lost; /* the last unlisted one in the finding */
};

/*
 * A coroutine's struct is at the top of its stack, just below the next stack.
 */
static void name_neighbour(struct checks *checks, const struct coro *victim,
			   struct text *out)
{
	enum { GAP_MAX = 1 << 14 };
	const struct coro_extent *above =
		snapshot_extent_above(checks->snapshot, victim->address);

	if (!above || above->stack.bounds.low - victim->address > GAP_MAX)
		return;
	text_add(
		out,
		"\na large frame on the stack just above could have done that: ");
	checks->describe(checks->context, above->coro, out);
}

static bool report(struct integrity_check *check, uint64_t address,
		   const char *problem)
{
	struct corruption *found = (struct corruption *)check;
	struct checks *checks = found->checks;
	struct coro *coro = snapshot_coro(checks->snapshot, address);

	if (coro ? map_get(&found->blamed, address) || coro->changed
		 : address && address == found->last_lost)
		return false;
	if (!found->finding) {
		found->finding =
			findings_add(&checks->findings, FINDING_CORRUPTION);
		if (address)
			text_printf(&found->finding->message,
				    "coroutine %#" PRIx64 ": ", address);
		text_add(&found->finding->message, problem);
	}

	struct text *line = &found->finding->evidence;

	if (coro) {
		no_memory_unless(map_put(&found->blamed, address, coro));
		if ((line = checks_blame(checks, found->finding, coro)))
			text_printf(line, "; %s", problem);
		if (line && !found->problems)
			name_neighbour(checks, coro, line);
	} else if (address) {
		found->last_lost = address;
		address_list_add(&found->finding->culprits, address);
		text_printf(line,
			    "%scoroutine at %#" PRIx64
			    ", which is not listed; %s",
			    line->length ? "\n" : "", address, problem);
	} else if (found->problems && found->problems < EVIDENCE_MAX) {
		text_printf(line, "%s%s", line->length ? "\n" : "", problem);
	}
	found->problems++;
	return true;
}

void check_integrity(struct checks *checks)
{
	const struct incident *incident = &checks->incident;
	bool crashed =
		incident->cause == CAUSE_FAULT && !incident->under_handler;
	struct corruption found = {
		{ checks->snapshot, crashed ? incident->thread : NULL, report },
		.checks = checks,
	};

	/* Either of these explains the damage. */
	if (checks->overflowed || checks->snapshot->runtime.target->truncated)
		return;
	integrity_check_run(&found.check);
	if (found.finding && !found.finding->next.length)
		text_add(&found.finding->next, "st_info");
	map_fini(&found.blamed, NULL);
}
