/* Coroutines that have the same state and the same stack, shown once. */
#pragma once

#include "command/command.h"

/* Answer with the groups of the request's snapshot, largest first. */
bool groups_answer(struct request *request, struct error *err);
