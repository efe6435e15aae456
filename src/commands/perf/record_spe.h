/* What pmu_record makes of Arm SPE's records. */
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

/* A zeroed one, given its report and its period, is empty. */
struct spe_report {
	struct record_report *report;
	uint64_t period;
	uint64_t collisions; /* how often the device said that it had some */
	uint64_t lost;	     /* at least */
	struct aux_streams streams;
	struct costs by[SPE_SPLITS];
	struct map coros, names, name_of_pc;
};

void record_spe_fini(struct spe_report *spe);

/* Sum the streams, and pass each record to the recorder as a stack of one. */
bool record_spe_summarize(struct spe_report *spe, struct error *err);

/* The whole answer, once the report too has been digested. */
bool record_spe_answer(const struct spe_report *spe, struct error *err);

/* Its list of every record, for --raw. */
bool record_spe_list(const struct spe_report *spe, struct error *err);
