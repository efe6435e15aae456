/* Finding a process by the name of its program. */
#pragma once

#include "base/error.h"

/* The one process called NAME. Otherwise 0, and ERR lists the candidates. */
int process_name_find(const char *name, struct error *err);
