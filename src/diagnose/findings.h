/* What st_doctor has found. */
#pragma once

#include "base/text.h"
#include "coro/snapshot.h"

enum severity {
	SEVERITY_ERROR,	  /* it is proven */
	SEVERITY_WARNING, /* it may be intended behaviour */
};

/* Worst first. */
enum finding_kind {
	FINDING_STACK_OVERFLOW,
	FINDING_CORRUPTION,
	FINDING_CRASH,
	FINDING_DEADLOCK,
	FINDING_ABANDONED_LOCK,
	FINDING_CLOSED_FD,
	FINDING_DEAD_LISTENER,
	FINDING_PROCESS_STOPPED,
	FINDING_FREED_OBJECT,
	FINDING_HOG,
	FINDING_STARVED,
	FINDING_STUCK,
	FINDING_IDLE_SPIN,
	FINDING_FD_LIMIT,
	FINDING_MAP_LIMIT,
	FINDING_STACK_LOW,
	FINDING_HELD_LOCK,
	FINDING_SLOW_UPSTREAM,
	FINDING_FAILED,
	FINDING_PILE_UP,
	FINDING_SLOW_PEER,
	FINDING_ZOMBIES,
	FINDING_NO_CORE,
	FINDING_KINDS,
};

typedef ARRAY(uint64_t) address_list;

struct finding {
	enum finding_kind kind;
	enum severity severity;
	size_t order;
	address_list culprits, affected;

	/* Printable text. EVIDENCE has a line for each described culprit. */
	struct text message, evidence;
	size_t described;
	struct text next; /* the command to type */
};

/* A zeroed one is empty. */
struct findings {
	ARRAY(void *) list;
	struct finding spare; /* given out after memory has run out */
};

enum { EVIDENCE_MAX = 8 };

const char *finding_kind_name(enum finding_kind kind);
const char *finding_severity_name(enum severity severity);

/* Add a finding with KIND's usual severity. Never NULL. */
struct finding *findings_add(struct findings *findings, enum finding_kind kind);

static inline void address_list_add(address_list *list, uint64_t address)
{
	no_memory_unless(array_add(list, address));
}

/* Put the worst first. */
void findings_sort(struct findings *findings);
void findings_fini(struct findings *findings);
