/*
 * The core of a made-up program that has the agent in it, for whole pmu
 * commands to run on. Its code is that of tests/samples/trace-1.hex.
 */
#pragma once

#include "commands/command.h"
#include "fake_runtime.h"
#include "perf/collector/table.h"

enum {
	FAKE_AGENT_ANCHOR = FAKE_MEMORY + 0x7f000,
	FAKE_AGENT_TABLE = FAKE_MEMORY + 0x80000,
	FAKE_AGENT_COROS = 3, /* with the idle one */
};

struct fake_agent {
	struct fake_runtime runtime;
	struct memory memory; /* the runtime's, which a command must not free */
	struct image *program;
	unsigned attach_count;

	struct text spe; /* what fake_agent_record is to take as Arm SPE's */
	struct text printed;
};

#define AUTO_AGENT CLEANUP(fake_agent_fini)

/* Its table is all zeros, for the caller to fill. */
void fake_agent_init(struct fake_agent *agent, bool big_endian);
void fake_agent_fini(struct fake_agent *agent);

static inline struct table *fake_agent_table(struct fake_agent *agent)
{
	return (void *)(agent->runtime.fake.bytes +
			(FAKE_AGENT_TABLE - FAKE_MEMORY));
}

/* Run COMMAND on AGENT. Its answer replaces what was PRINTED. */
bool fake_agent_run(struct fake_agent *agent, const struct command *command,
		    const char *line, struct error *err);

/*
 * pmu_record from where the kernel has done its part, with --raw and --format.
 * Its samples are the agent's SPE, or else two of each coroutine.
 */
extern const struct command fake_agent_record;
