#include "base/no_memory.h"

#include <stdatomic.h>

static atomic_bool ran_out;

bool no_memory_note(void)
{
	ran_out = true;
	return false;
}

bool no_memory_noted(void)
{
	return ran_out;
}

bool no_memory_check(struct error *err)
{
	return !ran_out || error_no_memory(err);
}

bool no_memory_reset(bool value)
{
	return atomic_exchange(&ran_out, value);
}
