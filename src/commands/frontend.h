/* What the commands need from their front end: GDB or the shell tool. */
#pragma once

#include "output/output.h"
#include "output/style.h"
#include "perf/resume/run_control.h"
#include "unwind/unwind.h"

struct args;
struct top;

/* A coroutine that the debugger is to show in place of its thread. */
struct switch_plan {
	uint64_t coroutine;
	int tid;

	/* If it is parked, GDB's frame #0 is made to return into SAVED. */
	bool parked;
	struct frame real_top; /* the thread's real innermost frame */
	struct regs saved;
	uint64_t saved_at; /* the address of its context, parked or not */

	/* Its frames, from our own unwinder. */
	const struct trace *trace;
	bool cut_last; /* GDB must not unwind past the last one */
};

struct frame_request {
	bool full;  /* with locals */
	long count; /* N innermost, -N outermost, or 0 for all */
};

/* The part of a front end that only a debugger has. */
struct debugger {
	bool (*evaluate)(const char *expression, uint64_t *out,
			 struct error *err);

	/* The address of the coroutine that it is switched into, or 0. */
	uint64_t (*switched)(void);

	/* Switch. *LEVEL is the number of the frame that is then selected. */
	bool (*enter)(struct target *target, const struct switch_plan *plan,
		      size_t *level, struct error *err);

	/* Print that coroutine's frames, into CAPTURE unless it is NULL. */
	bool (*print_frames)(const struct frame_request *request,
			     struct text *capture, struct error *err);

	/* Run the user's COMMAND, printing into CAPTURE unless it is NULL. */
	bool (*execute)(const char *command, struct text *capture,
			struct error *err);

	/* Run several lines of commands, quietly. */
	bool (*source)(const struct text *script, struct error *err);

	/* Its number for the thread of a COROUTINE on OS thread TID, or 0. */
	int (*thread_number)(const struct target *target, uint64_t coroutine,
			     int tid, struct error *err);

	/*
	 * Connect to process PID through `stplugin serve` with these OPTIONS.
	 */
	bool (*connect)(int pid, const struct args *options, struct error *err);

	/* Get and set the number of the selected frame. */
	bool (*read_frame)(size_t *level, struct error *err);
	bool (*select_frame)(size_t level, struct error *err);

	/* Point $NAME to the CLASS at ADDRESS. A NULL CLASS unsets it. */
	bool (*bind)(const char *name, const char *class, uint64_t address);

	/* End the switch, if any, and select what was selected before it. */
	bool (*leave)(struct error *err);

	/* Why the switch must end with its command, or NULL if it may stay. */
	const char *(*hazard)(const struct target *target);

	/*
	 * Store ADDRESS in the debugger as a pointer to CLASS, or to void if
	 * CLASS is NULL. NAME is then an expression for that pointer.
	 */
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

	/* These five may be NULL. */
	void (*note_runtime)(const struct runtime *runtime);
	struct palette (*palette)(void);
	unsigned (*width)(void); /* 0 unless answers go to a terminal */
	bool (*show_top)(struct top *top, struct error *err);

	/* Keep the debugger's messages off stdout until the command ends. */
	void (*keep_quiet)(void);

	const struct debugger *debugger;
	const struct run_control *control; /* NULL in the shell tool */
};
