/* A siginfo_t as the target's kernel lays it out. */
#pragma once

#include "inferior/target.h"

enum { SIGINFO_SIZE = 128 };

struct signal_info siginfo_parse(const struct target *target,
				 unsigned word_size,
				 const uint8_t bytes[SIGINFO_SIZE]);
