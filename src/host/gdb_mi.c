/*
 * No command or API tells which interpreters GDB runs, so look at the process.
 */
#include "host/gdb_mi.h"

#include "base/util.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

/* GDB takes -i, -ui and any abbreviation of --interpreter. */
static bool names_interpreter(const char *name, size_t size)
{
	return (size == 1 && *name == 'i') ||
	       (size == 2 && string_starts(name, "ui")) ||
	       (size >= 3 && strncmp(name, "interpreter", size) == 0);
}

static bool started_with_mi(void)
{
	FILE *file = fopen("/proc/self/cmdline", "re");
	AUTO_FREE char *argument = NULL;
	size_t capacity = 0;
	bool wants_value = false;
	bool mi = !file; /* if in doubt, be careful */

	while (!mi && getdelim(&argument, &capacity, '\0', file) > 0) {
		const char *name = argument + strspn(argument, "-");
		size_t size = strcspn(name, "=");
		bool is_option = name != argument;
		bool chooses = is_option && names_interpreter(name, size);

		if (is_option && string_is(name, "args"))
			break;
		mi = (wants_value && string_starts(argument, "mi")) ||
		     (chooses && string_starts(name + size, "=mi"));
		wants_value = chooses && !name[size];
	}
	if (file)
		fclose(file);
	return mi;
}

static bool is_other_terminal(int fd)
{
	struct stat other;
	struct stat own;

	/* What GDB has merely inherited is not close-on-exec. */
	if (!isatty(fd) || !(fcntl(fd, F_GETFD) & FD_CLOEXEC) ||
	    fstat(fd, &other) != 0)
		return false;
	for (int standard = 0; standard <= STDERR_FILENO; standard++)
		if (fstat(standard, &own) == 0 && own.st_rdev == other.st_rdev)
			return false;
	return true;
}

/* Some IDEs keep the console for the user, and run `new-ui mi TERMINAL`. */
static bool has_second_ui(void)
{
	DIR *fds = opendir("/proc/self/fd");
	bool found = !fds;

	for (struct dirent *entry; !found && (entry = readdir(fds));)
		found = is_other_terminal((int)strtol(entry->d_name, NULL, 10));
	if (fds)
		closedir(fds);
	return found;
}

bool gdb_mi_is_listening(void)
{
	return started_with_mi() || has_second_ui();
}
