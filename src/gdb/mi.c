#include "gdb/mi.h"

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

	/* A descriptor that GDB merely inherited is not close-on-exec. */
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

/* GDB cannot be asked which interpreters are running, so look in /proc. */
bool gdb_mi_is_listening(void)
{
	return started_with_mi() || has_second_ui();
}

/* The size of the record at AT, with its newline, or 0. */
static size_t record_size(const char *at)
{
	if (!string_starts(at, "~\"") && !string_starts(at, "&\""))
		return 0;

	size_t size = 2;

	while (at[size] && at[size] != '"' && at[size] != '\n')
		size += at[size] == '\\' && at[size + 1] ? 2 : 1;
	return string_starts(at + size, "\"\n") ? size + 2 : 0;
}

bool gdb_mi_has_record(const char *text)
{
	for (; (text = strpbrk(text, "~&")); text++)
		if (record_size(text))
			return true;
	return false;
}

/* Read one character of a C string at *AT, and step past it. */
static char unescape(const char **at)
{
	static const char letters[] = "abefnrt";
	unsigned value = 0;

	if (*(*at)++ != '\\')
		return (*at)[-1];
	if (strspn(*at, "01234567") >= 3) {
		for (int i = 0; i < 3; i++)
			value = value * 8 + *(*at)++ - '0';
		return (char)value;
	}

	const char *letter = strchr(letters, *(*at)++);

	return *(letter ? &"\a\b\033\f\n\r\t"[letter - letters] : *at - 1);
}

size_t gdb_mi_unquote(char *text)
{
	char *to = text;

	for (const char *at = text; *at;) {
		const char *end = at + record_size(at);

		if (end == at) {
			*to++ = *at++;
			continue;
		}
		for (at += 2; at < end - 2;)
			*to++ = unescape(&at);
		at = end;
	}
	*to = '\0';
	return to - text;
}
