/*
 * One command's use of a collector, which is the agent's thread or one of ours:
 * start it, let the program run, read its table, and remove it.
 */
#pragma once

#include "perf/resume/runner.h"
#include "perf/window/outside.h"
#include "perf/window/target_view.h"

struct session {
	view_attach *attach;
	const struct runtime *known; /* what ATTACH learns; may be NULL */
	const struct run_control
		*control; /* NULL where the program runs anyway */
	struct warnings *warnings;

	unsigned before_detail, after_detail; /* for their snapshots */
	struct view before, after; /* AFTER once the program has run */
	struct runner runner;
	struct table_anchor anchor; /* zeroed if there is no agent */
	struct outside *outside;    /* NULL if the collector is the agent */
	struct error why_outside;
	struct table *table; /* our copy, as last read */
	struct map our_ids;  /* see pid_namespace.h */
	bool owns_collector, lost_program;
};

/* Attach to the target, if there is one. Always call session_fini. */
bool session_init(struct session *session, bool needs_target,
		  struct error *err);

/*
 * Remove the collector that session_start began, unless it was left running,
 * and give the debugger back to the user. The views and the table stay.
 */
void session_release(struct session *session);
void session_fini(struct session *session);

/* Whether a collector is still counting for the target. */
bool session_is_counting(const struct session *session);

/* Check that the program may be run, and take control of it. */
bool session_prepare(struct session *session, struct error *err);

/*
 * Start counting in the agent, unless that is impossible or WHY is a reason not
 * to. A timed window then counts in OUTSIDE, which must outlive the session.
 */
bool session_start(struct session *session, const struct plan *plan,
		   struct outside *outside, const char *why, struct error *err);

/* Leave the collector counting after this command. */
void session_leave_running(struct session *session);

/* Use the collector or the table that the target already has. False if none. */
bool session_adopt(struct session *session);

/* Let the program run until DURATION_NS is over or something stops it. */
bool session_run(struct session *session, uint64_t duration_ns,
		 const char *verb, struct error *err);

/* Carry out REQUEST_READ or REQUEST_STOP, and copy the table. */
bool session_read(struct session *session, enum table_request request,
		  struct error *err);

/* Look at the program again, since it has run. */
bool session_refresh_view(struct session *session, struct error *err);

/* The newest view. */
static inline struct view *session_view(struct session *session)
{
	return session->after.target ? &session->after : &session->before;
}

/* Remove a collector that has stopped. Warn of anything that has to stay. */
void session_remove(struct session *session);
