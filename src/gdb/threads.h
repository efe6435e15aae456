/* GDB's numbers for the current inferior's OS threads, and its selection. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct gdb_thread {
	int number;
	int tid;
};

struct gdb_threads {
	ARRAY(struct gdb_thread) list;
	int selected; /* GDB's number for the selected thread */
};

/* THREADS needs gdb_threads_fini after a failure too. */
bool gdb_threads_init(struct gdb_threads *threads, struct error *err);
void gdb_threads_fini(struct gdb_threads *threads);

/* Each returns 0 if there is no such thread. */
int gdb_threads_number(const struct gdb_threads *threads, int tid,
		       struct error *err);
int gdb_threads_selected_tid(const struct gdb_threads *threads);

/* It prints nothing. */
bool gdb_threads_select_frame(size_t level, struct error *err);

/* Read the selected frame's level. With no frame, *LEVEL is unchanged. */
bool gdb_threads_read_level(size_t *level, struct error *err);

struct target;

/* The number of OS thread TID, or under `serve` that of the COROUTINE; or 0. */
int gdb_threads_number_of(const struct target *target, uint64_t coroutine,
			  int tid, struct error *err);
