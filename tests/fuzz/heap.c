/* The walks of both allocators' heaps, of vtables, and of references. */
#include "fuzz.h"
#include "scene.h"

FUZZ(heap)
{
	static const char *const lines[] = {
		"st_instances --freed",
		"st_refs --path @",
		"st_instances Handler --freed --limit -1 --json",
		"st_refs --path --json @",
		"st_instances --json",
		"st_instances SrsRtmpConn --exact --limit 1",
		"st_instances SrsRtmpCon",
	};

	scene_play(data, size, lines, COUNT_OF(lines));
}
