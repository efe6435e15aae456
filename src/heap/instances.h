/* The objects of the wanted classes. */
#pragma once

#include "heap/object.h"

/* Each kind embeds this as its first member. */
struct instances {
	struct address_map_scan scan;
	bool with_freed;

	/* It may set SCAN.scan.done. False means no memory. */
	bool (*on_found)(struct instances *instances,
			 const struct object *object);

	bool in_constants; /* private to instances.c */
};

bool instances_find(struct instances *instances, struct error *err);
