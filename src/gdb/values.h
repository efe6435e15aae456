/* Objects as typed values in GDB. struct debugger describes these functions. */
#pragma once

#include "base/text.h"

bool gdb_values_keep(const char *class, uint64_t address, struct text *name,
		     struct error *err);
bool gdb_values_show(const char *object, const char *expression,
		     struct text *out, struct error *err);
bool gdb_values_bind(const char *name, const char *class, uint64_t address);
