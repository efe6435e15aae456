/* An earlier answer of st_instances or st_memory, for --diff. */
#pragma once

#include "commands/command.h"

enum diff_baseline_list {
	DIFF_BASELINE_CLASSES,
	DIFF_BASELINE_INSTANCES,
	DIFF_BASELINE_BLOCKS,
};

struct diff_baseline_row {
	const char *class;     /* NULL for blocks without one */
	uint64_t size;	       /* of blocks */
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

/*
 * For st_memory: the number KEY of the answer, and the bytes of its part KIND.
 */
bool diff_baseline_total(const struct diff_baseline *baseline, const char *key,
			 uint64_t *out, struct error *err);
bool diff_baseline_part(const struct diff_baseline *baseline, const char *kind,
			uint64_t *out, struct error *err);
