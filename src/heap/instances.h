/* Finds the objects of the classes that class_match_select has selected. */
#pragma once

#include "heap/object.h"

/* Embed this as a first member, and set SCAN.map, WITH_FREED and ON_FOUND. */
struct instances {
	struct address_map_scan scan;
	bool with_freed;

	/* It may set SCAN.scan.done to end the search. */
	void (*on_found)(struct instances *instances,
			 const struct object *object);

	bool in_constants; /* private to instances.c */
};

bool instances_find(struct instances *instances, struct error *err);
