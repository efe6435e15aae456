/* Whole commands on a fake server, as it is and with what a target may do. */
#include "fake_server.h"
#include "unit.h"

#include "debuginfo/demangle.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

/* Whether the answer to LINE has PART. */
static bool says(struct fake_server *server, const char *line, const char *part)
{
	AUTO_TEXT struct text answer = { 0 };

	return fake_run(&server->runtime.fake, line, &answer, IGNORE_ERROR) &&
	       strstr(text_string(&answer), part);
}

TEST(classes_are_named_without_rtti)
{
	AUTO_SERVER struct fake_server server;

	fake_server_init(&server,
			 (struct fake_build){ &arch_mips, .big_endian = true,
					      .no_rtti = true });
	CU_ASSERT(says(&server, "show_coroutines --state runnable",
		       "arg: SrsRtmpConn"));
	CU_ASSERT(
		says(&server, "show_coroutines --state io_wait",
		     "SrsRtmpConn [c101], publish live/a from 10.0.0.1:4001"));
}

TEST(a_pointer_in_any_register_has_that_registers_name)
{
	for (const struct arch *const *arch = arch_tables; *arch; arch++)
		for (size_t i = 0; i < (*arch)->prstatus.count; i++)
			if ((*arch)->prstatus.regs[i] < REGS_GENERAL)
				CU_ASSERT_PTR_NOT_NULL(
					(*arch)->names[(*arch)->prstatus
							       .regs[i]]);

	AUTO_SERVER struct fake_server server;
	char line[64];

	fake_server_init(&server, (struct fake_build){ .arch = &arch_aarch64 });
	regs_set(&server.runtime.fake.target->threads.items[0].regs, 3,
		 server.request);
	snprintf(line, sizeof(line), "st_refs %#" PRIx64, server.request);
	CU_ASSERT(says(&server, line, "$x3 ->"));
}

/* a<b, a<b, b>, a<a<b, b>, a<b, b>>, ...>: each argument doubles the last. */
static void write_doubling(unsigned levels, struct text *out)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

	text_add(out, "1aI1b");
	for (unsigned i = 0; i < levels; i++)
		text_printf(out, "S_IS%c_S%c_E", digits[i], digits[i]);
	text_add(out, "E");
}

TEST(a_name_that_expands_without_end_stays_mangled)
{
	AUTO_TEXT struct text mangled = { 0 };
	AUTO_TEXT struct text plain = { 0 };

	write_doubling(2, &mangled);
	CU_ASSERT(demangle_type(mangled.data, &plain));
	CU_ASSERT_STRING_EQUAL(text_string(&plain),
			       "a<b, a<b, b>, a<a<b, b>, a<b, b> > >");
	text_clear(&mangled);
	text_clear(&plain);
	write_doubling(36, &mangled);
	CU_ASSERT(!demangle_type(mangled.data, &plain) && !plain.length);
}

TEST(a_class_whose_name_has_controls_is_shown_inert)
{
	static const char name[] = "4\033[2J";
	AUTO_SERVER struct fake_server server;

	fake_server_init(&server, (struct fake_build){ .arch = &arch_x86_64 });
	memcpy(fake_bytes(&server.runtime.fake, server.type_name, sizeof(name)),
	       name, sizeof(name));
	CU_ASSERT(says(&server, "st_doctor", "arg: \\x1b[2J"));
	CU_ASSERT(says(&server, "st_doctor --json", "arg: \\\\x1b[2J"));
	CU_ASSERT(says(&server, "show_coroutines --json",
		       "\"arg_class\": \"\\u001b[2J\""));
}

TEST(a_buffer_full_of_the_sanitizers_heading_is_read_once)
{
	static const char heading[] = "ERROR: AddressSanitizer: ";
	const uint64_t buffer = FAKE_MEMORY + 0x40000;
	AUTO_SERVER struct fake_server server;
	struct fake *fake = &server.runtime.fake;

	fake_server_init(&server, (struct fake_build){ &arch_x86_64,
						       .sanitized = true });
	fake->target->threads.items[0].signal.number = SIGSEGV;
	for (uint64_t at = buffer; at < buffer + 0x50000; at += strlen(heading))
		memcpy(fake_bytes(fake, at, sizeof(heading)), heading,
		       sizeof(heading));

	/* Reading on from each would take two hundred million steps. */
	clock_t start = clock();

	CU_ASSERT(says(&server, "st_doctor", "AddressSanitizer's report"));
	CU_ASSERT(clock() - start < 2 * CLOCKS_PER_SEC);
}

TEST(a_section_that_is_longer_than_its_file_is_not_searched)
{
	AUTO_FAKE struct fake fake;
	struct fake_file file = { &fake, .code_name = ".data.rel.ro" };
	AUTO_TEXT struct text answer = { 0 };
	GElf_Shdr header;

	fake_init(&fake, &arch_x86_64, false);
	fake_make_sparse(&fake);
	fake_file_define(&file, "_ZTV1a", FAKE_MEMORY, 24);
	fake_put(&fake, FAKE_MEMORY + 16, FAKE_CODE);
	fake_put(&fake, FAKE_MEMORY + FAKE_DATA_SIZE, FAKE_MEMORY + 16);
	fake_file_install(&file);

	Elf_Scn *section = image_section(target_program(fake.target)->image,
					 ".data.rel.ro", &header);

	header.sh_size = UINT64_C(1) << 60;
	REQUIRE(gelf_update_shdr(section, &header));
	CU_ASSERT(fake_run(&fake, "st_instances a", &answer, IGNORE_ERROR) &&
		  strstr(text_string(&answer), "1 object of a"));
}

TEST(the_doctor_does_not_claim_past_depths_of_a_remote_target)
{
	AUTO_SERVER struct fake_server server;
	struct fake *fake = &server.runtime.fake;

	fake_server_init(&server, (struct fake_build){ .arch = &arch_x86_64 });
	CU_ASSERT(says(&server, "st_doctor --json", "\"high_water\": true"));
	fake->target->kind = TARGET_REMOTE;
	fake->memory.each_written = NULL;
	CU_ASSERT(says(&server, "st_doctor --json", "\"high_water\": false"));
	CU_ASSERT(says(&server, "st_doctor --high-water", "cannot be seen"));
}

/* Were it not so, the fuzzer would reach less than it seems to. */
TEST(the_server_is_read_whole_in_each_abi)
{
	for (const struct arch *const *arch = arch_tables; *arch; arch++) {
		AUTO_SERVER struct fake_server server;

		fake_server_init(&server, (struct fake_build){ .arch = *arch });
		CU_ASSERT(says(&server, "st_doctor --json",
			       "\"complete\": true, \"warnings\": []"));
		CU_ASSERT(says(&server, "st_instances --json",
			       "\"SrsFastCoroutine\", \"count\": 5"));

		/* One starts a block which is far larger than its class. */
		CU_ASSERT(says(&server, "st_instances",
			       "SrsFastCoroutine (1 perhaps not live)"));
		CU_ASSERT(says(&server, "st_instances SrsRtmpConn --json",
			       "\"complete\": true, \"warnings\": []"));
		CU_ASSERT(says(&server, "st_instances SrsRtmpConn --freed",
			       "3 objects"));
	}
}

TEST(a_scheduler_that_has_lost_every_coroutine_is_an_incomplete_answer)
{
	static const char *const lines[] = {
		"nn_coroutines --json",
		"show_coroutines --stacks --json --sort start",
		"st_doctor --group --json",
		"st_info --json",
		"st_instances --json",
		"st_refs --json --path 0x10000100"
	};
	AUTO_SERVER struct fake_server server;

	fake_server_init(&server, (struct fake_build){ .arch = &arch_x86_64 });
	server.runtime.fake.hole = FAKE_MEMORY + FAKE_DATA_SIZE;
	server.runtime.fake.hole_size = FAKE_MEMORY_SIZE;
	for (size_t i = 0; i < COUNT_OF(lines); i++)
		CU_ASSERT(says(&server, lines[i], "\"complete\": false"));
}
