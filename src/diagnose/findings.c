#include "diagnose/findings.h"

static const struct {
	const char *name;
	enum severity severity;
} kinds[FINDING_KINDS] = {
	[FINDING_STACK_OVERFLOW] = { "stack_overflow", SEVERITY_ERROR },
	[FINDING_CORRUPTION] = { "corruption", SEVERITY_ERROR },
	[FINDING_CRASH] = { "crash", SEVERITY_ERROR },
	[FINDING_DEADLOCK] = { "deadlock", SEVERITY_ERROR },
	[FINDING_ABANDONED_LOCK] = { "abandoned_lock", SEVERITY_ERROR },
	[FINDING_CLOSED_FD] = { "closed_fd", SEVERITY_ERROR },
	[FINDING_DEAD_LISTENER] = { "dead_listener", SEVERITY_WARNING },
	[FINDING_PROCESS_STOPPED] = { "process_stopped", SEVERITY_WARNING },
	[FINDING_FREED_OBJECT] = { "freed_object", SEVERITY_WARNING },
	[FINDING_HOG] = { "hog", SEVERITY_WARNING },
	[FINDING_STARVED] = { "starved", SEVERITY_WARNING },
	[FINDING_STUCK] = { "stuck", SEVERITY_WARNING },
	[FINDING_IDLE_SPIN] = { "idle_spin", SEVERITY_WARNING },
	[FINDING_FD_LIMIT] = { "fd_limit", SEVERITY_WARNING },
	[FINDING_MAP_LIMIT] = { "map_limit", SEVERITY_WARNING },
	[FINDING_STACK_LOW] = { "stack_low", SEVERITY_WARNING },
	[FINDING_HELD_LOCK] = { "held_lock", SEVERITY_WARNING },
	[FINDING_SLOW_UPSTREAM] = { "slow_upstream", SEVERITY_WARNING },
	[FINDING_FAILED] = { "failed", SEVERITY_WARNING },
	[FINDING_PILE_UP] = { "pile_up", SEVERITY_WARNING },
	[FINDING_SLOW_PEER] = { "slow_peer", SEVERITY_WARNING },
	[FINDING_ZOMBIES] = { "zombies", SEVERITY_WARNING },
	[FINDING_NO_CORE] = { "no_core", SEVERITY_WARNING },
};

const char *finding_kind_name(enum finding_kind kind)
{
	return kinds[kind].name;
}

const char *finding_severity_name(enum severity severity)
{
	return severity == SEVERITY_ERROR ? "error" : "warning";
}

struct finding *findings_add(struct findings *findings, enum finding_kind kind)
{
	struct finding *finding = calloc(1, sizeof(*finding));

	if (!finding || !array_add(&findings->list, finding)) {
		free(finding);
		no_memory_note();
		return &findings->spare;
	}
	finding->kind = kind;
	finding->severity = kinds[kind].severity;
	finding->order = findings->list.count;
	return finding;
}

static int worst_first(const void *left, const void *right)
{
	const struct finding *a = *(void *const *)left;
	const struct finding *b = *(void *const *)right;

	if (a->severity != b->severity)
		return COMPARE(a->severity, b->severity);
	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	return a->affected.count != b->affected.count
		       ? COMPARE(b->affected.count, a->affected.count)
		       : COMPARE(a->order, b->order);
}

void findings_sort(struct findings *findings)
{
	array_sort(&findings->list, worst_first);
}

static void finding_fini(struct finding *finding)
{
	array_fini(&finding->culprits);
	array_fini(&finding->affected);
	text_fini(&finding->message);
	text_fini(&finding->evidence);
	text_fini(&finding->next);
}

void findings_fini(struct findings *findings)
{
	array_each (finding, &findings->list) {
		finding_fini(*finding);
		free(*finding);
	}
	array_fini(&findings->list);
	finding_fini(&findings->spare);
}
