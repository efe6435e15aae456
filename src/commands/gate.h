/* Options such as --max and --fail-on, with which a script checks a target. */
#pragma once

#include "commands/command.h"

/*
 * The gate OPTION has found nothing wrong in the answer, which is written.
 * Pass it, unless damage may have hidden something.
 */
bool gate_pass(struct request *request, const char *option, struct error *err);
