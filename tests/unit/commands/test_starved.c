/* Whole commands on a fake server, with each allocation failing in turn. */
#include "fake_server.h"
#include "starve.h"
#include "unit.h"

#include "base/no_memory.h"
#include "commands/command.h"
#include "coro/selection.h"
#include "export/profile/from_coroutines.h"

#include <inttypes.h>
#include <stdio.h>

struct trial {
	struct fake_build build;
	const char *line;
	bool takes_address;
};

/* A new server each time, since a file keeps its indexes. */
static bool run_command(void *context, struct text *answer)
{
	const struct trial *trial = context;
	AUTO_SERVER struct fake_server server;
	struct error err;
	char line[128];

	starve_spare(true);
	fake_server_init(&server, trial->build);
	starve_spare(false);
	snprintf(line, sizeof(line),
		 trial->takes_address ? "%s %#" PRIx64 : "%s", trial->line,
		 server.request);
	return fake_run(&server.runtime.fake, line, answer, &err) &&
	       !strstr(text_string(answer), "out of memory") &&
	       !strstr(text_string(answer), "\"complete\": false");
}

static void starve_command(struct fake_build build, const char *line)
{
	build.arch = &arch_x86_64;
	starve_each(
		run_command,
		&(struct trial){ build, line, string_starts(line, "st_refs") });
}

TEST(a_listing_admits_what_memory_has_cost_it)
{
	starve_command((struct fake_build){ 0 }, "show_coroutines --stacks");
	starve_command((struct fake_build){ .variant = 2, .no_rtti = true },
		       "show_coroutines --json --stream a --function pfn");
	starve_command((struct fake_build){ .no_dwarf = true },
		       "show_coroutines --json --group-by start");
}

TEST(the_doctor_admits_what_memory_has_cost_it)
{
	starve_command((struct fake_build){ 0 }, "st_doctor --json --group");
}

TEST(searches_of_the_heap_admit_what_memory_has_cost_them)
{
	starve_command((struct fake_build){ .no_rtti = true },
		       "st_instances --json Handler");
	starve_command((struct fake_build){ .sanitized = true },
		       "st_instances --json");
	starve_command((struct fake_build){ .variant = 2 },
		       "st_refs --json --path");
}

static bool run_out(struct request *request, struct error *err)
{
	text_add(request->text, "half of an answer");
	no_memory_note();
	return request_limit_operands(request, 0, err);
}

TEST(a_lack_of_memory_is_reported_and_leaves_no_file)
{
	const struct command command = { .name = "run_out", .run = run_out };
	const struct frontend frontend = { 0 };
	char directory[] = "/tmp/stplugin-unit-XXXXXX";
	struct error err;
	char line[64];

	CU_ASSERT_FALSE(command_run(&frontend, &command, "extra", NULL, &err));
	CU_ASSERT(err.kind == ERROR_NO_MEMORY &&
		  strstr(err.text, "out of memory") &&
		  strstr(err.text, "unexpected argument"));

	REQUIRE(mkdtemp(directory));
	snprintf(line, sizeof(line), "--output %s/answer", directory);
	CU_ASSERT_FALSE(command_run(&frontend, &command, line, NULL, &err));
	CU_ASSERT(err.kind == ERROR_NO_MEMORY);
	CU_ASSERT(rmdir(directory) == 0); /* it is still empty */
}

static bool write_formats(void *context, struct text *answer)
{
	CLEANUP(profile_fini) struct profile profile = { 0 };

	no_memory_reset(false);

	bool ok = profile_from_coroutines(context, &profile, IGNORE_ERROR);

	if (ok) {
		profile_write_folded(&profile, answer);
		profile_write_svg(&profile, answer);
		profile_write_pprof(&profile, answer);
	}
	return !no_memory_reset(false) && ok;
}

TEST(profiles_admit_what_memory_has_cost_them)
{
	AUTO_SERVER struct fake_server server;
	CLEANUP(selection_fini)
	struct selection chosen = { &server.runtime.snapshot, { 0 } };

	fake_server_init(&server, (struct fake_build){ .arch = &arch_x86_64 });
	REQUIRE(fake_snapshot(&server.runtime, SNAPSHOT_STACKS));
	REQUIRE(array_add(&chosen.ids, 2) && array_add(&chosen.ids, 4));
	starve_each(write_formats, &chosen);
}
