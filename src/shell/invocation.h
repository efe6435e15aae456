/* The shell tool's arguments: its own options, and then a command's line. */
#pragma once

#include "commands/command.h"

struct invocation {
	struct args args; /* which owns the strings below */
	int pid;
	const char *core, *program, *sysroot;
	bool no_stop, help, version;
	const struct command *command; /* NULL if none was named */
	struct text line;
	ARRAY(char *) own_arguments;
	char *const *to_run; /* the program for serve, or NULL */
};

extern const struct option invocation_options[];

/* ARGUMENTS end with NULL. Call invocation_fini after a failure too. */
bool invocation_parse(struct invocation *out, char *const *arguments,
		      struct error *err);
void invocation_fini(struct invocation *invocation);

void invocation_write_help(struct text *out);

/* Add to OUT the completions of the last of ARGUMENTS, one to a line. */
void invocation_complete(const struct frontend *frontend,
			 char *const *arguments, struct text *out);
