/* One run of st_doctor's checks on a snapshot. */
#pragma once

#include "diagnose/findings.h"
#include "diagnose/incident.h"
#include "inferior/live/descriptors.h"
#include "srs/srs.h"

/* The caller sets SNAPSHOT through CONTEXT, and zeroes the rest. */
struct checks {
	struct snapshot *snapshot; /* with stacks and waits */
	struct descriptors *descriptors;
	struct identities *identities;
	bool high_water; /* look at how deep each stack has ever been */

	/* Add to OUT who CORO is and what it does, on one line. */
	void (*describe)(void *context, const struct coro *coro,
			 struct text *out);
	void *context;

	struct incident incident;
	struct findings findings;

	bool overflowed; /* a stack has; that explains other damage */
	size_t zombies_being_joined;
};

bool checks_run(struct checks *checks, struct error *err);
void checks_fini(struct checks *checks);

/* The rest is for the checks. */

/*
 * Make CORO a culprit of FINDING. Return the evidence, which ends with the line
 * about CORO, so that the caller can add to it. After EVIDENCE_MAX, return
 * NULL.
 */
struct text *checks_blame(struct checks *checks, struct finding *finding,
			  const struct coro *coro);

/* The epoll sets that a live process has open. */
typedef ARRAY(int) epoll_fds;

/* Each check adds its findings. A check is in the file of its name. */
bool check_stacks(struct checks *checks, struct error *err);
void check_integrity(struct checks *checks);
void check_locks(struct checks *checks);
void check_hogs(struct checks *checks);
void check_pile_ups(struct checks *checks);
void check_zombies(struct checks *checks); /* in check_pile_ups.c */
void check_sockets(struct checks *checks); /* it calls check_closed_fds */
void check_closed_fds(struct checks *checks, const epoll_fds *epolls);
void check_limits(struct checks *checks);
