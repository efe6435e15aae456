/* What /proc says of a process's address space. TID is any of its threads. */
#pragma once

#include "target/target.h"

/* Record the files that it has mapped. */
bool proc_maps_read_files(struct target *target, int tid, struct error *err);

/* As each_written of struct memory. */
bool proc_maps_each_written(int tid, range_visit *visit, void *context,
			    struct error *err);
