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
	FINDING_DEADLOCK,
	FINDING_ABANDONED_LOCK,
	FINDING_CLOSED_FD,
	FINDING_HOG,
	FINDING_MAP_LIMIT,
	FINDING_STACK_LOW,
	FINDING_HELD_LOCK,
	FINDING_PILE_UP,
	FINDING_SLOW_PEER,
	FINDING_ZOMBIES,
	FINDING_NO_CORE,
};

struct address_list {
	ARRAY(uint64_t) list;
};

struct finding {
	enum finding_kind kind;
	enum severity severity;
	size_t order;
	struct address_list culprits, affected;

	/*
	 * All printable. A line of evidence for each of the first few culprits.
	 */
	struct text message, evidence;
	size_t described;
	struct text next; /* the command to type */
};

/* A zeroed one is empty. Running out of memory sets FAILED. */
struct findings {
	ARRAY(void *) list;
	struct finding spare; /* stands in once memory has run out */
	bool failed;
};

enum {
	EVIDENCE_MAX = 8
};

const char *finding_kind_name(enum finding_kind kind);
const char *finding_severity_name(enum severity severity);

/* It has its kind's usual severity. Never NULL. */
struct finding *findings_add(struct findings *findings, enum finding_kind kind);

/* Add ADDRESS to a finding's culprits or affected. */
void findings_name(struct findings *findings, struct address_list *list,
		   uint64_t address);

/* Put the worst first. False if memory ran out at any time. */
bool findings_finish(struct findings *findings);
void findings_fini(struct findings *findings);
