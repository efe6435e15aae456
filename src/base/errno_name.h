/* The names of Linux's error numbers. */
#pragma once

/* `EINVAL`, or NULL. Numbers above 34 are not those of MIPS. */
const char *errno_name(int number);
