/* What the commands need from the front that runs them. */
#pragma once

#include "output/output.h"
#include "output/style.h"
#include "perf/resume/run_control.h"
#include "unwind/unwind.h"

/* A coroutine that the debugger is to show in place of its thread. */
struct switch_plan {
	uint64_t coroutine;
	int tid;

	/* For a parked one. GDB's frame #0 then returns into SAVED. */
	bool parked;
	struct frame real_top;
	struct regs saved;
	uint64_t saved_at; /* where its context is, parked or not */

	/* Its frames as we see them. */
	const struct trace *trace;
	bool cut_last; /* junk lies beyond the last one */
};

struct frame_request {
	bool full;  /* with locals */
	long count; /* the innermost, or outermost if negative; 0 for all */
};

/* The part of a front that only a debugger has. */
struct debugger {
	bool (*evaluate)(const char *expression, uint64_t *out,
			 struct error *err);

	/* The coroutine that it has been switched into, or 0. */
	uint64_t (*switched)(void);

	/* Switch, and give the number of the frame that is then selected. */
	bool (*enter)(struct target *target, const struct switch_plan *plan,
		      size_t *level, struct error *err);

	/*
	 * Print the frames of that coroutine, into CAPTURE unless it is NULL.
	 */
	bool (*print_frames)(const struct frame_request *request,
			     struct text *capture, struct error *err);

	/* Run the user's COMMAND. Its output goes into CAPTURE unless that is
	 * NULL. */
	bool (*execute)(const char *command, struct text *capture,
			struct error *err);

	bool (*read_frame)(size_t *level, struct error *err);
	bool (*select_frame)(size_t level, struct error *err);

	/* Make $NAME a pointer to the CLASS at ADDRESS; with no CLASS, void. */
	bool (*bind)(const char *name, const char *class, uint64_t address);

	/* End the switch, if any, and select what was selected before it. */
	bool (*leave)(struct error *err);

	/* Why a switch must not outlast its command, or NULL if it may. */
	const char *(*hazard)(const struct target *target);

	/* Keep a pointer to CLASS (void for NULL), and give its NAME. */
	bool (*keep_object)(const char *class, uint64_t address,
			    struct text *name, struct error *err);

	/* Add the value of EXPRESSION to OUT, with $obj bound to OBJECT. */
	bool (*show_with_object)(const char *object, const char *expression,
				 struct text *out, struct error *err);
};

struct frontend {
	/* Attach an empty TARGET to what the user is looking at. */
	bool (*attach)(struct target *target, struct error *err);

	/* What ATTACH has learnt of the coroutine library. It may be NULL. */
	const struct runtime *known;

	struct screen screen;

	/* These two may be NULL. */
	struct palette (*palette)(void);

	/* Until the command ends, keep its own messages off standard output. */
	void (*keep_quiet)(void);

	const struct debugger *debugger;
	const struct run_control
		*control; /* NULL where the program runs anyway */
};
