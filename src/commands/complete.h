/* Tab completion for a command's arguments. */
#pragma once

#include "commands/command.h"

/*
 * Add to OUT, one to a line, the words that could stand where LINE ends, and
 * return the size of the part that has been typed of them.
 */
size_t complete(const struct frontend *frontend, const struct command *command,
		const char *line, struct text *out);

/* Whether LINE ends in the value of one of COMMAND's own options. */
bool complete_is_value(const struct command *command, const char *line);
