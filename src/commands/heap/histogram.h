/* st_instances without a class: how many objects each class has. */
#pragma once

#include "commands/command.h"

bool histogram_answer(struct request *request, struct error *err);
