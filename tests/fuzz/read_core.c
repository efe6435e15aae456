/*
 * Runs one command on a core without GDB, so that the sanitizers watch all of
 * the reading. The modules are those that the core names.
 *
 * Usage: read_core CORE COMMAND ARGUMENTS
 */
#include "commands/command.h"
#include "inferior/core/core.h"
#include "inferior/modules.h"

#include <stdio.h>

static const char *core;

static bool attach(struct target *target, struct error *err)
{
	return core_attach(target, core, err) &&
	       modules_add_missing(target, err);
}

static bool print(const char *text, size_t size, struct error *err)
{
	return fwrite(text, 1, size, stdout) == size ||
	       error_set(err, "cannot print");
}

int main(int argc, char **argv)
{
	const struct frontend frontend = { .attach = attach,
					   .screen.print = print };
	const struct command *command =
		argc == 4 ? command_find(argv[2]) : NULL;
	struct error err;

	if (!command)
		return ERROR_USAGE;
	core = argv[1];

	bool ok = command_run(&frontend, command, argv[3], NULL, &err);

	image_forget_unused();
	if (!ok)
		fprintf(stderr, "%s\n", err.text);
	return ok ? 0 : (int)err.kind;
}
