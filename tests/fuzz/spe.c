/* A byte that picks the form of the answer, and then Arm SPE's records. */
#include "pmu_answer.h"

static uint64_t sum_of(const struct json_tree *rows)
{
	uint64_t sum = 0;

	array_each (row, &rows->children)
		sum += json_tree_get(row, "samples")->number;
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

	const struct json_tree *answer = pmu_answer_check(
		agent, &fake_agent_record, lines[*data % COUNT_OF(lines)]);

	if (!answer)
		return;

	uint64_t samples = json_tree_get(answer, "samples")->number;

	EXPECT(json_tree_get(answer, "raw")->children.count == samples);
	EXPECT(sum_of(json_tree_get(json_tree_get(answer, "spe"),
				    "coroutines")) == samples);
}
