/* `stplugin serve`: the shell tool's command that runs the proxy. */
#pragma once

#include "commands/command.h"

/* Only for its name, options and help: it is no request with an answer. */
extern const struct command command_serve;

/* Serve process PID, or else start PROGRAM, whose arguments end with NULL. */
bool serve(int pid, char *const *program, const char *line, struct error *err);
