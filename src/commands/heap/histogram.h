/* st_instances without a class. */
#pragma once

#include "commands/command.h"

bool histogram_answer(struct request *request, struct error *err);
