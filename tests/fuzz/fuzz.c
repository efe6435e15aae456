#include "fuzz.h"

#include "base/file.h"

#include <locale.h>
#include <stdio.h>
#include <wchar.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static fuzz_target *chosen;

void fuzz_register(const char *name, fuzz_target *target)
{
	if (string_is(getenv("FUZZ_TARGET"), name))
		chosen = target;
}

void fuzz_fail(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
	abort();
}

char *fuzz_string(const uint8_t *data, size_t size)
{
	char *string = strndup(size ? (const char *)data : "", size);

	EXPECT(string);
	return string;
}

const char *fuzz_file(const uint8_t *data, size_t size)
{
	static char path[FILE_OWN_PATH_MAX];
	static int fd = -1;

	close_indirect(&fd);
	fd = file_in_memory(data, size, path, IGNORE_ERROR);
	EXPECT(fd >= 0);
	return path;
}

/* By the C library's decoder, not by ours. */
bool fuzz_is_inert(const char *text, size_t size)
{
	mbstate_t state = { 0 };

	for (size_t at = 0, length; at < size; at += length) {
		wchar_t letter;

		length = mbrtowc(&letter, text + at, size - at, &state);
		if (!length || length > size - at ||
		    (letter < ' ' && letter != '\n' && letter != '\t') ||
		    (letter >= 0x7f && letter < 0xa0))
			return false;
	}
	return true;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc;
	(void)argv;
	if (!chosen) {
		fputs("Set FUZZ_TARGET to the name of a target.\n", stderr);
		exit(ERROR_USAGE);
	}
	EXPECT(setlocale(LC_CTYPE, "C.UTF-8"));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	chosen(data, size);
	return 0;
}
