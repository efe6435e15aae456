/* The walks of State Threads' memory and SRS's, and the doctor's checks. */
#include "fuzz.h"
#include "scene.h"

FUZZ(coroutines)
{
	static const char *const lines[] = {
		"show_coroutines --stacks --sort timeout",
		"show_coroutines --stacks --json",
		"st_doctor --group",
		"st_doctor --json",
		"nn_coroutines 2",
		"st_info --json",
		"st_bt @",
		"st_bt --json",
		"show_coroutines --group-by stream --function work|pfn",
		"show_coroutines --ip 10.0.0.1:4001 --fd 9 --sort start",
		"st_export --format folded",
	};

	scene_play(data, size, lines, COUNT_OF(lines));
}
