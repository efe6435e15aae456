/* An earlier answer of st_instances, for --diff. */
#pragma once

#include "commands/command.h"

enum earlier_list {
	EARLIER_CLASSES,
	EARLIER_INSTANCES,
};

struct earlier_row {
	const char *class;
	uint64_t count, bytes; /* of a class; BYTES is 0 if it is unknown */
	uint64_t address;      /* of an instance */
	bool inferred;
};

struct earlier {
	struct json_t *file; /* NULL without the option */
	ARRAY(struct earlier_row) rows;
};

/*
 * Read LIST from the file of --diff into the zeroed EARLIER, which needs
 * earlier_fini after a failure too. What could be misread is refused.
 */
bool earlier_read(struct request *request, enum earlier_list list,
		  struct earlier *earlier, struct error *err);
void earlier_fini(struct earlier *earlier);
