/*
 * The records of Arm's Statistical Profiling Extension. Each is a run of
 * packets about one operation, and ends with a timestamp or an End packet.
 */
#pragma once

#include "base/bytes.h"

enum spe_field {
	/* Addresses, in the order of the index in their packets. */
	SPE_PC,
	SPE_BRANCH_TARGET,
	SPE_VIRTUAL_ADDRESS,
	SPE_PHYSICAL_ADDRESS,
	/* Counters of cycles, in the order of the index in their packets. */
	SPE_LATENCY,
	SPE_ISSUE_LATENCY,
	SPE_TRANSLATION_LATENCY,

	SPE_EVENTS,
	SPE_DATA_SOURCE,
	SPE_CONTEXT,
	SPE_TIMESTAMP,
	SPE_FIELDS,
};

enum { SPE_EVENT_BITS = 19 };

struct spe_record {
	unsigned present; /* a bit for each field */
	uint64_t fields[SPE_FIELDS];
	const char *operation; /* `load`, `store`, `branch`, `other` or NULL */
	bool in_kernel;
};

/* The names in JSON answers. Some event bits have no name, and are NULL. */
extern const char *const spe_field_names[SPE_FIELDS];
extern const char *const spe_event_names[SPE_EVENT_BITS];

static inline bool spe_has(const struct spe_record *record,
			   enum spe_field field)
{
	return record->present >> field & 1;
}

/*
 * Read the next whole record, or return false at the end. Records that are
 * truncated or invalid are skipped, and counted in *DAMAGED.
 */
bool spe_next(struct cursor *from, struct spe_record *out, uint64_t *damaged);
