/* One run of st_doctor's checks on a snapshot. */
#pragma once

#include "diagnose/findings.h"
#include "diagnose/incident.h"
#include "inferior/live/descriptors.h"
#include "srs/srs.h"

/* A scheduler may go this long without looking for events. */
enum { HOG_US = 100000 };

/* The looks of a short watch at one scheduler. See struct scheduler_load. */
struct observation {
	uint64_t duration_us;
	uint64_t looks, busy, in_idle, rounds;
	size_t coroutines; /* that were seen running, besides the idle one */
	struct observed_run {
		uint64_t address, looks;
	} busiest[4];
};

struct open_file {
	int fd;
	const struct socket_info *socket; /* NULL unless it is TCP or UDP */
};

/* What the process has open. It is empty for most cores. */
struct open_files {
	ARRAY(struct open_file) list;
	ARRAY(int) epolls;
	struct map sockets; /* by descriptor */
};

/* The caller sets SNAPSHOT through CONTEXT, and zeroes the rest. */
struct checks {
	struct snapshot *snapshot; /* with stacks and waits */
	struct descriptors *descriptors;
	struct identities *identities;
	bool high_water; /* look at how deep each stack has ever been */

	bool deep; /* also run the checks that read the heap */
	/* Add to OUT who CORO is and what it does, on one line. */
	void (*describe)(void *context, const struct coro *coro,
			 struct text *out);
	void *context;

	struct incident incident;
	struct findings findings;

	bool overflowed; /* a stack has; that explains other damage */
	size_t zombies_being_joined;
	bool was_stopped;     /* before we came */
	struct map explained; /* coroutines that a finding accounts for, by
				 address */
	struct open_files open_files;
	struct observation *observations; /* for each scheduler, or NULL */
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

void open_files_read(struct open_files *files, struct descriptors *descriptors);
void open_files_fini(struct open_files *files);

/* Whether some epoll set of the process has FD now. */
bool checks_epoll_has(const struct checks *checks, int fd);

static inline const struct socket_info *
checks_socket(const struct checks *checks, int fd)
{
	return map_get(&checks->open_files.sockets, fd);
}

static inline const struct observation *
checks_observation(const struct checks *checks, size_t scheduler)
{
	return checks->observations ? &checks->observations[scheduler] : NULL;
}

/* Each check adds its findings. A check is in the file of its name. */
bool check_stacks(struct checks *checks, struct error *err);
void check_integrity(struct checks *checks);
void check_locks(struct checks *checks);
void check_hogs(struct checks *checks);
void check_pile_ups(struct checks *checks);
void check_zombies(struct checks *checks); /* in check_pile_ups.c */
void check_sockets(struct checks *checks);
void check_closed_fds(struct checks *checks);
void check_listeners(struct checks *checks);
void check_upstreams(struct checks *checks);
void check_limits(struct checks *checks);
void check_crash(struct checks *checks);
void check_os_locks(struct checks *checks);
void check_freed_objects(struct checks *checks);
void check_idle(struct checks *checks);
bool check_stopped(struct checks *checks); /* in check_idle.c */
