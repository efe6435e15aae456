/*
 * What the commands share that watch a running process. The shell tool only has
 * to wait. GDB has the process stopped, and must let it run.
 */
#pragma once

#include "commands/command.h"
#include "perf/resume/runner.h"
#include "watch/watch.h"

enum watching_step {
	WATCHING_GOES_ON,
	WATCHING_ENDS,
	WATCHING_STOPS, /* to call WHILE_STOPPED, and then go on */
};

/* Zero it, and set REQUEST. */
struct watching {
	struct request *request;
	/*
	 * If set, this is called a hundred times a second. It may run on any
	 * thread, so it must not print or emit.
	 */
	enum watching_step (*step)(struct watching *watching);
	void (*while_stopped)(struct watching *watching);
	unsigned step_ms;  /* between the steps, if it is not 10 */
	bool keeps_stacks; /* frames must stay valid from one census to the next
			    */

	struct watch watch;
	const char *why_ended; /* why it cannot go on, or NULL */

	/* Private. */
	struct runtime known;
	uint64_t census_due;
	struct runner runner;
	enum watching_step last_step;
};

/* Attach, and take the first census. Call watching_fini after a failure too. */
bool watching_init(struct watching *watching, struct watch_options options,
		   struct error *err);
void watching_fini(struct watching *watching);

/* Let the process run for DURATION_NS, or until WHY_ENDED is set. */
bool watching_run(struct watching *watching, uint64_t duration_ns,
		  struct error *err);

/* End the looks, and give GDB back to the user. Warn if that is early. */
void watching_end(struct watching *watching);

/*
 * Replace the request's snapshot with one of the running process. Its
 * coroutines have no frames until coro_read_again.
 */
bool watching_take_census(struct watching *watching, struct error *err);

/* Keep the last census instead, if another would cost over 3% of a CPU. */
bool watching_reuse_census(struct watching *watching);

/*
 * As coro_read_again, but also try for the frames of one that is running, for
 * up to PATIENCE_NS. False if it has exited.
 */
bool watching_read_coroutine(struct watching *watching, struct coro *coro,
			     uint64_t patience_ns);
