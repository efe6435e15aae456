/* Gates: options such as --max and --fail-on, which set the exit status. */
#pragma once

#include "commands/command.h"

/*
 * Call this after answering, if the gate OPTION has found nothing wrong. It
 * still fails if damage in the target may have hidden something.
 */
bool gate_pass(struct request *request, const char *option, struct error *err);
