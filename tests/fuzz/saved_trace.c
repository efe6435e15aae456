/* A saved trace, through the decoder to each kind of answer. */
#include "pmu_answer.h"

/* A path that is absolute, behind the high bytes of its size. */
static const char PATH[] = "\0\0\0\0\0\0/";

FUZZ(saved_trace)
{
	static const char *const options[] = { "--json", "--limit 3",
					       "--chrome /dev/null" };
	AUTO_TEXT struct text line = { 0 };

	/* A fuzzer must not choose files to read. */
	if (memmem(data, size, PATH, sizeof(PATH) - 1))
		return;
	text_printf(&line, "--input %s %s", fuzz_file(data, size),
		    options[size % COUNT_OF(options)]);
	pmu_answer_check(pmu_answer_agent(false), &command_pmu_trace,
			 text_string(&line));
}
