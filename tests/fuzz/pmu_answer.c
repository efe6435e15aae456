#include "pmu_answer.h"

struct fake_agent *pmu_answer_agent(bool big_endian)
{
	static struct fake_agent agents[2];

	if (!agents[big_endian].program)
		fake_agent_init(&agents[big_endian], big_endian);
	return &agents[big_endian];
}

static bool has_negative_number(const char *json)
{
	bool quoted = false;

	for (const char *at = json; *at; at++) {
		if (*at == '-' && !quoted && at[-1] != 'e')
			return true;
		quoted ^= *at == '"';
		at += *at == '\\';
	}
	return false;
}

const json_t *pmu_answer_check(struct fake_agent *agent,
			       const struct command *command, const char *line)
{
	static json_t *tree;
	struct error err;

	json_decref(tree);
	tree = NULL;

	bool ok = fake_agent_run(agent, command, line, &err);
	const char *answer = text_string(&agent->printed);

	EXPECT(fuzz_is_inert(answer, agent->printed.length));
	EXPECT(ok || (err.kind == ERROR_TARGET &&
		      fuzz_is_inert(err.text, strlen(err.text))));
	if (!ok || !strstr(line, "--json"))
		return NULL;
	tree = json_loads(answer, 0, NULL);
	EXPECT(tree);
	EXPECT(!has_negative_number(answer));
	return tree;
}
