#include "unit.h"

#include "commands/args.h"
#include "starve.h"

#define AUTO_ARGS CLEANUP(args_fini)

static bool output_is(const char *line, const char *expected)
{
	AUTO_ARGS struct args args;
	struct error err;

	return args_init(&args, line, NULL, &err) &&
	       string_is(args_value(&args, "output"), expected);
}

static bool fails_with(const char *line, const char *message)
{
	AUTO_ARGS struct args args;
	struct error err;

	return !args_init(&args, line, NULL, &err) && err.kind == ERROR_USAGE &&
	       strstr(err.text, message);
}

TEST(values_are_quoted_as_in_a_shell)
{
	CU_ASSERT(output_is("--output a", "a"));
	CU_ASSERT(output_is("\t--output=a=b\r\n", "a=b"));
	CU_ASSERT(output_is("--output 'a \\b'\"c\\\"\"\\ d", "a \\bc\" d"));
	CU_ASSERT(output_is("--output a --output b", "b"));
}

TEST(options_survive_editors_and_habit)
{
	CU_ASSERT(output_is("-output a", "a"));
	CU_ASSERT(output_is("\xe2\x80\x94output\xc2\xa0z", "z"));
}

TEST(mistakes_are_named)
{
	CU_ASSERT(fails_with("--out a", "no option --out"));
	CU_ASSERT(fails_with("--output --json", "--output needs a value"));
	CU_ASSERT(fails_with("--output=", "is empty"));
	CU_ASSERT(fails_with("--json=yes", "takes no value"));
	CU_ASSERT(fails_with("\"a", "never closed"));
}

TEST(a_minus_sign_is_no_option)
{
	AUTO_ARGS struct args args;
	struct error err;

	REQUIRE(args_init(&args, "a - b -3 --json", NULL, &err));
	REQUIRE(args.words.count == 4);
	CU_ASSERT_STRING_EQUAL(args.words.items[3].text, "-3");
	CU_ASSERT(args_has(&args, "json"));
}

TEST(numbers_are_read_as_people_type_them)
{
	static const char *const good[] = { "30000", "30,000", "30_000",
					    "030000", "0X7530" };
	static const char *const bad[] = { "",	  "0x",
					   "3,0", ",300",
					   "1e3", "-1",
					   "1.5", "18446744073709551616" };
	uint64_t value;

	for (size_t i = 0; i < COUNT_OF(good); i++)
		CU_ASSERT(args_number(good[i], &value) && value == 30000);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		CU_ASSERT_FALSE(args_number(bad[i], &value));
}

TEST(any_line_parses_or_is_a_usage_error)
{
	static const char *const pieces[] = { " ",  "--",  "-",	 "json",
					      "=",  "'",   "\"", "output",
					      "\\", "\xc2" };

	for (int round = 0; round < 20000; round++) {
		char line[64] = "";
		AUTO_ARGS struct args args;
		struct error err;

		for (char *end = line; end - line < round % 50;)
			end = stpcpy(end,
				     pieces[unit_random() % COUNT_OF(pieces)]);
		CU_ASSERT(args_init(&args, line, NULL, &err) ||
			  err.kind == ERROR_USAGE);
	}
}

static const struct choice splits[] = { { "start", 3 },
					{ "thread", 7 },
					{ 0 } };

static const struct option sampling[] = {
	{ "frequency", "HZ", "", 'F' },
	{ "all", NULL, "", 'a' },
	{ "by", .choices = splits },
	{ "duration", "DURATION", "", 0 },
	{ 0 },
};

TEST(letters_stand_for_options)
{
	AUTO_ARGS struct args args;
	struct error err;
	unsigned by = 0;

	REQUIRE(args_init(&args, "-F99 -a -by Thread", sampling, &err));
	CU_ASSERT(string_is(args_value(&args, "frequency"), "99"));
	CU_ASSERT(args_has(&args, "all"));
	CU_ASSERT(args_choice(&args, "by", &by, &err) && by == 7);
}

TEST(a_shell_passes_on_what_is_not_its_own)
{
	char *argv[] = { "--by", "start", "--json",	"-Fast", "-F9", "--",
			 "-a",	 "a b",	  "--duration", "--1",	 NULL };
	AUTO_ARGS struct args args;
	struct error err;

	REQUIRE(args_init_argv(&args, argv, sampling, &err));
	CU_ASSERT(string_is(args_value(&args, "by"), "start"));
	CU_ASSERT(string_is(args_value(&args, "frequency"), "9"));
	CU_ASSERT(string_is(args_value(&args, "duration"), "--1"));
	CU_ASSERT(args_has(&args, "all"));
	REQUIRE(args.words.count == 4);
	CU_ASSERT_STRING_EQUAL(args.words.items[1].text, "-Fast");
	CU_ASSERT_STRING_EQUAL(args.words.items[3].text, "a b");
}

static uint64_t duration_of(const char *line)
{
	AUTO_ARGS struct args args;
	struct error err;
	uint64_t time = 0;

	if (!args_init(&args, line, sampling, &err) ||
	    !args_time(&args, "duration", &time, &err))
		return 0;
	return time;
}

TEST(durations_have_units)
{
	CU_ASSERT(duration_of("--duration 500ms") == 500000000);
	CU_ASSERT(duration_of("--duration 2") == 2000000000);
	CU_ASSERT(duration_of("--duration .25S") == 250000000);
	CU_ASSERT(duration_of("--duration '1.5 min'") == 90000000000);
	CU_ASSERT(duration_of("--duration 0") == 0);
	CU_ASSERT(duration_of("--duration -1") == 0);
	CU_ASSERT(duration_of("--duration 1,5") == 0);
	CU_ASSERT(duration_of("--duration 25h") == 0);
}

static bool split_line(void *line, struct text *answer)
{
	CLEANUP(args_fini) struct args args;

	if (!args_init(&args, line, NULL, IGNORE_ERROR))
		return false;
	array_each (word, &args.words)
		text_printf(answer, "%s\n", word->text);
	array_each (given, &args.options)
		text_printf(answer, "%s\n", given->value ?: "");
	return true;
}

TEST(no_word_is_dropped_for_lack_of_memory)
{
	starve_each(split_line, "one 'two three' --output=a\\ b --json four");
}
