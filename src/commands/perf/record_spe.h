/* The part of pmu_record's answer that comes from Arm SPE's records. */
#pragma once

#include "commands/perf/record_report.h"
#include "perf/record/aux_streams.h"
#include "perf/spe/costs.h"

enum spe_split {
	SPE_BY_COROUTINE,
	SPE_BY_FUNCTION, /* the key is a pooled name */
	SPE_BY_ADDRESS,
	SPE_SPLITS,
};

/* To start, set REPORT and PERIOD, and zero the rest. */
struct spe_report {
	struct record_report *report;
	uint64_t period;
	uint64_t collisions; /* how often the device reported dropped samples */
	uint64_t lost;	     /* a lower bound on the lost samples */
	struct aux_streams streams;
	struct costs by[SPE_SPLITS];
	struct map names, name_of_pc;
};

void record_spe_fini(struct spe_report *spe);

/* Sum the records, and give each to the recorder as a stack of one frame. */
bool record_spe_summarize(struct spe_report *spe, struct error *err);

/* Show the sums by coroutine, by function and by data address. */
void record_spe_write(const struct spe_report *spe, struct text *out);
void record_spe_emit(const struct spe_report *spe, struct emitter *to);

/* Show a row for each record, for --raw. */
bool record_spe_list(const struct spe_report *spe, struct error *err);
