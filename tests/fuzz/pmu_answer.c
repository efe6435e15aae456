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

const struct json_tree *pmu_answer_check(struct fake_agent *agent,
					 const struct command *command,
					 const char *line)
{
	static struct json_tree tree;
	struct error err;

	json_tree_fini(&tree);
	tree = (struct json_tree){ 0 };

	bool ok = fake_agent_run(agent, command, line, &err);
	const char *answer = text_string(&agent->printed);

	EXPECT(fuzz_is_inert(answer, agent->printed.length));
	EXPECT(ok || (err.kind == ERROR_TARGET &&
		      fuzz_is_inert(err.text, strlen(err.text))));
	if (!ok || !strstr(line, "--json"))
		return NULL;
	EXPECT(json_tree_init(&tree, answer, agent->printed.length, &err));
	EXPECT(!has_negative_number(answer));
	return &tree;
}
