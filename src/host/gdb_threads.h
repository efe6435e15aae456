/* GDB's numbers for the OS threads of the current inferior. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct gdb_thread {
	int number;
	int tid;
};

struct gdb_threads {
	ARRAY(struct gdb_thread) list;
	int selected; /* a number */
};

/* THREADS needs gdb_threads_fini after a failure too. */
bool gdb_threads_init(struct gdb_threads *threads, struct error *err);
void gdb_threads_fini(struct gdb_threads *threads);

/* Each returns 0 if there is no such thread. */
int gdb_threads_number(const struct gdb_threads *threads, int tid);
int gdb_threads_selected_tid(const struct gdb_threads *threads);
