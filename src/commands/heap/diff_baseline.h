/* An earlier answer of st_instances, for --diff. */
#pragma once

#include "commands/command.h"

enum diff_baseline_list {
	DIFF_BASELINE_CLASSES,
	DIFF_BASELINE_INSTANCES,
};

struct diff_baseline_row {
	const char *class;
	uint64_t count, bytes; /* of a class; BYTES is 0 if it is unknown */
	uint64_t address;      /* of an instance */
	bool inferred;
};

struct diff_baseline {
	char *path;	     /* NULL without --diff */
	struct json_t *file; /* it owns the strings of ROWS */
	ARRAY(struct diff_baseline_row) rows;
};

/*
 * Read LIST from the file of --diff, if any, into the zeroed BASELINE. Refuse a
 * file that could be misread. Call diff_baseline_fini after a failure too.
 */
bool diff_baseline_read(struct request *request, enum diff_baseline_list list,
			struct diff_baseline *baseline, struct error *err);
void diff_baseline_fini(struct diff_baseline *baseline);
