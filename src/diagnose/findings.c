#include "diagnose/findings.h"

const char *finding_kind_name(enum finding_kind kind)
{
	static const char *const names[] = {
		"stack_overflow", "corruption", "deadlock",  "abandoned_lock",
		"closed_fd",	  "hog",	"map_limit", "stack_low",
		"held_lock",	  "pile_up",	"slow_peer", "zombies",
		"no_core",
	};

	return names[kind];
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
		findings->failed = true;
		return &findings->spare;
	}
	finding->kind = kind;
	finding->severity =
		kind <= FINDING_CLOSED_FD ? SEVERITY_ERROR : SEVERITY_WARNING;
	finding->order = findings->list.count;
	return finding;
}

void findings_name(struct findings *findings, struct address_list *list,
		   uint64_t address)
{
	findings->failed |= !array_add(&list->list, address);
}

static int worst_first(const void *left, const void *right)
{
	const struct finding *a = *(void *const *)left;
	const struct finding *b = *(void *const *)right;

	if (a->severity != b->severity)
		return COMPARE(a->severity, b->severity);
	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	return a->affected.list.count != b->affected.list.count
		       ? COMPARE(b->affected.list.count, a->affected.list.count)
		       : COMPARE(a->order, b->order);
}

bool findings_finish(struct findings *findings)
{
	array_sort(&findings->list, worst_first);
	array_each (item, &findings->list) {
		const struct finding *finding = *item;

		findings->failed |= finding->message.failed ||
				    finding->evidence.failed ||
				    finding->next.failed;
	}
	return !findings->failed;
}

static void finding_fini(struct finding *finding)
{
	array_fini(&finding->culprits.list);
	array_fini(&finding->affected.list);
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
