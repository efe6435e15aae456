/* What a user types, in GDB or in a shell, up to where a target is needed. */
#include "fuzz.h"

#include "commands/complete.h"
#include "serve/serve.h"
#include "shell/invocation.h"

enum { WORDS_MAX = 64 };

static bool attach(struct target *target, struct error *err)
{
	(void)target;
	return error_set(err, "there is no target");
}

static bool print(const char *text, size_t size, struct error *err)
{
	(void)err;
	EXPECT(fuzz_is_inert(text, size));
	return true;
}

static const struct frontend frontend = { .attach = attach,
					  .screen.print = print };

/* A fuzzer must not choose files, nor start to measure or to serve. */
static bool stays_inside(const struct command *command, const char *line)
{
	CLEANUP(args_fini) struct args args;

	if (!args_init(&args, line, command->options, IGNORE_ERROR))
		return true;
	array_each (given, &args.options)
		if (string_is(given->option->value, "FILE") ||
		    given->option->letter == 'a')
			return false;
	return command != &command_pmu_list && command != &command_serve;
}

static void try_line(const struct command *command, const char *line)
{
	AUTO_TEXT struct text choices = { 0 };
	struct error err;

	EXPECT(complete(&frontend, command, line, &choices) <= strlen(line));
	if (stays_inside(command, line) &&
	    !command_run(&frontend, command, line, NULL, &err))
		EXPECT(*err.text && fuzz_is_inert(err.text, strlen(err.text)));
}

static void try_words(char *rest)
{
	AUTO_TEXT struct text choices = { 0 };
	char *words[WORDS_MAX + 1] = { 0 };
	struct invocation invocation;
	struct error err;

	for (size_t i = 0; i < WORDS_MAX; i++)
		words[i] = strsep(&rest, " ");
	invocation_complete(NULL, words, &choices);
	if (invocation_parse(&invocation, words, &err) && invocation.command)
		try_line(invocation.command, text_string(&invocation.line));
	invocation_fini(&invocation);
}

FUZZ(command_line)
{
	AUTO_FREE char *line = fuzz_string(data, size);
	size_t length = strcspn(line, " ");
	AUTO_FREE char *name = fuzz_string(data, length);
	const struct command *command = command_find(name);

	if (command)
		try_line(command, line + length);
	try_words(line);
}
