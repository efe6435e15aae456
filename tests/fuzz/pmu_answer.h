/* What must hold for whatever a pmu command answers. */
#pragma once

#include "../unit/support/fake_agent.h"
#include "fuzz.h"

#include <jansson.h>

/* One that lasts for the whole run, in each byte order. */
struct fake_agent *pmu_answer_agent(bool big_endian);

/*
 * Run COMMAND. Its text must be inert, and its JSON valid and without negative
 * numbers. Return that JSON, which lasts until the next call, or else NULL.
 */
const json_t *pmu_answer_check(struct fake_agent *agent,
			       const struct command *command, const char *line);

/* 0 for null. */
static inline uint64_t pmu_answer_number(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}
