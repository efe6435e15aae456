/*
 * The agent's table and its AUX histories, through pmu_stat and pmu_trace. An
 * input is a byte that picks the command and the byte order, and then the table
 * without the events that it does not use.
 */
#include "pmu_answer.h"

#include <sys/param.h>

enum {
	HEADER_SIZE = offsetof(struct table, events),
	INPUT_SIZE_MAX = 1 << 16,
	BIG_ENDIAN_BIT = 0x80,
};

static const struct {
	const struct command *command;
	const char *line;
} choices[] = {
	{ &command_pmu_stat, "--json -M ddrc" },
	{ &command_pmu_stat, "--limit 2" },
	{ &command_pmu_stat, "--by start -M IPC" },
	{ &command_pmu_stat, "--by thread" },
	{ &command_pmu_stat, "read --by cpu" },
	{ &command_pmu_trace, "--json" },
	{ &command_pmu_trace, "" },
};

static void place(struct table *table, const uint8_t *data, size_t size,
		  bool big_endian)
{
	uint64_t event_count = bytes_load(
		data + offsetof(struct table, event_count), 8, big_endian);
	size_t head =
		MIN(size, HEADER_SIZE + MIN(event_count, TABLE_EVENTS_MAX) *
						sizeof(struct table_event));

	memset(table, 0, sizeof(*table) + INPUT_SIZE_MAX);
	memcpy(table, data, head);
	memcpy(table->rows, data + head, size - head);
}

static void expect_rows_to_add_up(const json_t *answer)
{
	const json_t *events = json_object_get(answer, "events");
	const json_t *rows = json_object_get(answer, "coroutines");
	const json_t *rest = json_object_get(answer, "unattributed");

	/* Damage has given two events one name, which is their key. */
	if (json_object_size(rest) < json_array_size(events))
		return;
	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *event = json_array_get(events, i);
		const char *name =
			json_string_value(json_object_get(event, "name"));
		uint64_t sum = pmu_answer_number(rest, name);

		for (size_t j = 0; j < json_array_size(rows); j++)
			sum += pmu_answer_number(
				json_object_get(json_array_get(rows, j),
						"counts"),
				name);
		EXPECT(sum == pmu_answer_number(event, "count"));
	}
}

FUZZ(table)
{
	if (size <= HEADER_SIZE || size > INPUT_SIZE_MAX)
		return;

	bool big_endian = *data & BIG_ENDIAN_BIT;
	size_t choice = (*data & ~BIG_ENDIAN_BIT) % COUNT_OF(choices);
	struct fake_agent *agent = pmu_answer_agent(big_endian);

	place(fake_agent_table(agent), data + 1, size - 1, big_endian);

	const json_t *answer = pmu_answer_check(agent, choices[choice].command,
						choices[choice].line);

	if (answer && choices[choice].command == &command_pmu_stat)
		expect_rows_to_add_up(answer);
}
