#include "inferior/live/process_name.h"

#include "base/text.h"
#include "inferior/live/proc_status.h"
#include "inferior/live/process.h"

#include <dirent.h>

enum { CANDIDATES_SHOWN_MAX = 8 };

/*
 * The kernel cuts its own name for a process short, and a program may change
 * it.
 */
static bool is_called(int pid, const char *name)
{
	char text[256];

	process_read_text(pid, pid, "cmdline", text, sizeof(text));
	if (string_is_any(name, text, path_name(text)))
		return true;
	return proc_status_text(pid, "Name", text, sizeof(text)) &&
	       string_is(text, name);
}

static void add_candidate(int pid, struct text *out)
{
	char line[80] = "";
	size_t size =
		process_read_file(pid, pid, "cmdline", line, sizeof(line) - 1);

	for (size_t i = 0; i + 1 < size; i++)
		if (!line[i])
			line[i] = ' ';
	text_printf(out, "\n  %d", pid);
	text_add_between(out, " ", line, "");
}

int process_name_find(const char *name, struct error *err)
{
	DIR *processes = opendir("/proc");
	AUTO_TEXT struct text candidates = { 0 };
	size_t count = 0;
	int found = 0;

	for (const struct dirent *entry;
	     processes && (entry = readdir(processes));) {
		int pid = (int)strtol(entry->d_name, NULL, 10);

		if (!pid || pid == getpid() || !is_called(pid, name) ||
		    !proc_status_state(pid))
			continue;
		found = pid;
		if (count++ < CANDIDATES_SHOWN_MAX)
			add_candidate(pid, &candidates);
	}
	if (processes)
		closedir(processes);
	if (count == 1)
		return found;
	if (count)
		error_usage(
			err,
			"%zu processes are called \"%s\"; give --pid the number of one:%s",
			count, name, text_string(&candidates));
	else
		error_usage(
			err,
			"--pid needs a process's number or name, and no process is called \"%s\"",
			name);
	return 0;
}
