/* Finds the pointers into an object. */
#pragma once

#include "heap/frame_slot.h"
#include "heap/object.h"

/* What they point into: an object, or else a block, a variable or a byte. */
struct referent {
	uint64_t start, size;
	struct place place;
	struct object object;
};

/* Why a step of a chain may not be a real pointer. */
enum doubt {
	DOUBT_NONE,

	/* Nothing proves that it is a pointer. */
	DOUBT_NO_TYPE,
	DOUBT_NO_LENGTH,
	DOUBT_UNION,
	DOUBT_NO_VARIABLE,

	/* It is probably stale data. */
	DOUBT_NUMBER,
	DOUBT_BUFFER,
	DOUBT_SPARE_CAPACITY,
};

struct reference {
	uint64_t address; /* of the pointer; 0 if it is in a register */
	uint64_t value;
	uint8_t reg;
	uint8_t doubt;			/* an enum doubt; set only in a chain */
	const struct os_thread *thread; /* for a register; else NULL */
};

struct references {
	ARRAY(struct reference) list;
	bool limited; /* the search stopped at its limit */
};

void references_fini(struct references *references);

bool referent_find(struct address_map *map, uint64_t address,
		   struct referent *out, struct error *err);

/* Where REFERENCE is. */
struct place reference_place(struct address_map *map,
			     const struct reference *reference);

/* Fill the zeroed OUT with the frame and variable of REFERENCE, in REGION. */
void reference_slot(struct address_map *map, const struct reference *reference,
		    const struct stack_region *region, struct slot *out);

/* Whether REFERENCE is in memory that the program uses. Always sets PLACE. */
bool reference_is_live(struct address_map *map,
		       const struct reference *reference, struct place *place);

/* Embed this as a first member, and set SCAN.map and ON_FOUND. */
struct references_scan {
	struct address_map_scan scan;

	/* It may set SCAN.scan.done to end the search. */
	void (*on_found)(struct references_scan *scan,
			 struct reference reference);
};

/* Call ON_FOUND for each word that passes FILTER, then for every register. */
bool references_scan(struct references_scan *scan,
		     const struct word_filter *filter, struct error *err);

/* Find at most LIMIT live references to REFERENT from outside it. */
bool references_find(struct address_map *map, const struct referent *referent,
		     uint64_t limit, struct references *out, struct error *err);
