/*
 * Prints commands.txt for the build. With that file the glue registers the
 * commands without loading the library, which most GDB sessions never need.
 */
#include "gdb/stplugin.h"

#include <stdio.h>

int main(void)
{
	const char *table = stplugin_commands();

	return !*table || fputs(table, stdout) == EOF || fflush(stdout) != 0;
}
