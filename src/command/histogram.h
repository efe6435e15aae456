/* st_instances without a class. */
#pragma once

#include "command/command.h"

bool histogram_answer(struct request *request, struct error *err);
