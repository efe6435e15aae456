/* What has been found out about the SRS in one target. */
#pragma once

#include "srs/clients.h"

struct srs {
	struct fields fields;
	struct clients clients;
	const char *class; /* of its coroutines; NULL if this is not SRS */
	uint64_t start;	   /* their start function */
	struct member_path name, handler, cid;

	struct {
		bool is_known;
		struct member_path message, wrapped, number;
	} error;

	/* For srs_zombie_fate, which finds these at its first use. */
	bool has_joiners;
	bool manager_is_awake;
	struct map
		waking; /* the pooled cids of coroutines that will run again */
};
