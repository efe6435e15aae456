/* Tab completion for a command's arguments. */
#pragma once

#include "commands/command.h"

/*
 * Add to OUT the completions of the last word of LINE, one to a line. Return
 * the length of that word. FRONTEND may be NULL.
 */
size_t complete(const struct frontend *frontend, const struct command *command,
		const char *line, struct text *out);

/* Whether LINE ends in the value of one of COMMAND's own options. */
bool complete_is_value(const struct command *command, const char *line);
