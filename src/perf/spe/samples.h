/* The records in a recording's streams, each with its coroutine. */
#pragma once

#include "perf/record/aux_streams.h"
#include "perf/spe/packets.h"

struct spe_sample {
	struct spe_record record;
	int tid;
	uint64_t coroutine; /* 0 if it is unknown */
};

/* To start, set STREAMS and zero the rest. */
struct spe_samples {
	const struct aux_streams *streams;
	size_t stream, offset;
	struct cursor piece;	/* the bytes up to the next gap */
	uint64_t damaged, gaps; /* so far */
};

/* False at the end. */
bool spe_samples_next(struct spe_samples *samples, struct spe_sample *out);
