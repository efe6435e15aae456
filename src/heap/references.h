/* Who points into an object. */
#pragma once

#include "heap/object.h"

/* What is pointed into: an object, or else a block, a variable or one byte. */
struct referent {
	uint64_t start, size;
	struct place place;
	struct object object;
};

/* Why a step of a chain may be no pointer that the program holds. */
enum doubt {
	DOUBT_NONE,

	/* It cannot be shown to be one. */
	DOUBT_NO_TYPE,
	DOUBT_NO_LENGTH,
	DOUBT_UNION,
	DOUBT_NO_VARIABLE,

	/* It is more likely stale. */
	DOUBT_NUMBER,
	DOUBT_BUFFER,
	DOUBT_SPARE_CAPACITY,
};

struct reference {
	uint64_t address; /* of the pointer; 0 if it is in a register */
	uint64_t value;
	uint8_t reg;
	uint8_t doubt;			/* only in a chain */
	const struct os_thread *thread; /* whose register */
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

/* Whether it is in memory that the program uses. PLACE is set either way. */
bool reference_is_live(struct address_map *map,
		       const struct reference *reference, struct place *place);

/* Each kind embeds this as its first member, and sets the atlas and TAKE. */
struct references_scan {
	struct address_map_scan scan;

	/* It may set SCAN.scan.done. False means no memory. */
	bool (*on_found)(struct references_scan *scan,
			 struct reference reference);
};

/* Give it the words of memory that SIEVE takes, and then every register. */
bool references_scan(struct references_scan *scan,
		     const struct word_filter *filter, struct error *err);

/* Fill OUT with at most LIMIT, from outside REFERENT and from memory in use. */
bool references_find(struct address_map *map, const struct referent *referent,
		     uint64_t limit, struct references *out, struct error *err);
