/* One examination of a snapshot, and the checks that make it up. */
#pragma once

#include "diagnose/findings.h"
#include "diagnose/incident.h"
#include "inferior/live/descriptors.h"
#include "srs/srs.h"

/* The caller sets the first five, and zeroes the rest. */
struct exam {
	struct snapshot *snapshot; /* with stacks and waits */
	struct descriptors *descriptors;
	struct identities *identities;
	bool high_water; /* look at how deep each stack has ever been */

	/* Add to OUT who CORO is and what it does, on one line. */
	void (*describe)(struct exam *exam, const struct coro *coro,
			 struct text *out);

	struct incident incident;
	struct findings findings;
	struct map by_address;
	bool overflowed; /* which explains any other damage */
	size_t leaving;	 /* zombies that are about to be joined */
};

bool exam_run(struct exam *exam, struct error *err);
void exam_fini(struct exam *exam);

/* The rest is for the checks. */

static inline struct coro *exam_coro(const struct exam *exam, uint64_t address)
{
	return map_get(&exam->by_address, address);
}

/*
 * Make CORO a culprit. Return the line of evidence that describes it, for more
 * to be added; past the first few culprits, NULL.
 */
struct text *exam_blame(struct exam *exam, struct finding *finding,
			const struct coro *coro);

static inline size_t exam_culprits(const struct finding *finding)
{
	return finding->culprits.list.count;
}

/* The epoll sets that a live process has open. */
struct epoll_fds {
	ARRAY(int) list;
};

void check_locks(struct exam *exam);
bool check_stacks(struct exam *exam, struct error *err);
void check_integrity(struct exam *exam);
void check_io(struct exam *exam);
void check_closed(struct exam *exam, const struct epoll_fds *epolls);
void check_hogs(struct exam *exam);
void check_piles(struct exam *exam);
void check_zombies(struct exam *exam);
void check_limits(struct exam *exam);
