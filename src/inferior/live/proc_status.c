#include "inferior/live/proc_status.h"

#include "base/util.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

bool proc_status_text(int tid, const char *name, char *out, size_t size)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	bool found = false;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/status", tid);

	FILE *file = fopen(path, "re");

	if (!file)
		return false;
	while (!found && getline(&line, &capacity, file) > 0)
		found = string_starts(line, name) && line[strlen(name)] == ':';
	fclose(file);
	if (!found)
		return false;

	const char *value = line + strlen(name) + 1;

	value += *value == '\t';
	snprintf(out, size, "%.*s", (int)strcspn(value, "\n"), value);
	return true;
}

uint64_t proc_status_number(int tid, const char *name, int base)
{
	char text[32];

	return proc_status_text(tid, name, text, sizeof(text))
		       ? strtoull(text, NULL, base)
		       : 0;
}

bool proc_status_exists(int tid)
{
	return tid > 0 && (kill(tid, 0) == 0 || errno != ESRCH);
}

char proc_status_state(int tid)
{
	char text[2];

	if (!proc_status_text(tid, "State", text, sizeof(text)))
		*text = proc_status_exists(tid) ? '?' : 'X';
	if (*text == 'Z' || *text == 'X')
		return 0;
	return *text;
}
