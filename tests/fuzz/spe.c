/* A byte that picks the form of the answer, and then Arm SPE's records. */
#include "pmu_answer.h"

static uint64_t sum_of(const json_t *rows)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < json_array_size(rows); i++)
		sum += pmu_answer_number(json_array_get(rows, i), "samples");
	return sum;
}

FUZZ(spe)
{
	static const char *const lines[] = { "--json --raw", "", "--raw",
					     "--format folded" };
	struct fake_agent *agent = pmu_answer_agent(false);

	if (size < 2)
		return;
	text_clear(&agent->spe);
	text_add_bytes(&agent->spe, data + 1, size - 1);

	const json_t *answer = pmu_answer_check(agent, &fake_agent_record,
						lines[*data % COUNT_OF(lines)]);

	if (!answer)
		return;

	uint64_t samples = pmu_answer_number(answer, "samples");

	EXPECT(json_array_size(json_object_get(answer, "raw")) == samples);
	EXPECT(sum_of(json_object_get(json_object_get(answer, "spe"),
				      "coroutines")) == samples);
}
