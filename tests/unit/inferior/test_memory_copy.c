/* The copy of a brief stop, taken of our own memory. */
#include "unit.h"

#include "inferior/live/memory_copy.h"
#include "inferior/live/process.h"

#include <sys/mman.h>

static uint64_t *map_page(void *at, size_t size)
{
	return mmap(at, size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

TEST(a_copy_shows_nothing_that_happened_after_the_stop)
{
	size_t page = getpagesize();
	uint64_t *kept = map_page(NULL, 3 * page);
	uint64_t *unread = kept + page / sizeof(*kept);
	uint64_t *freed = unread + page / sizeof(*kept);
	uint64_t *last = unread - 1;
	struct warnings warnings = { 0 };
	struct target *target = target_new(&warnings, IGNORE_ERROR);
	uint64_t word = 0;

	REQUIRE(kept != MAP_FAILED && target &&
		process_open(target, getpid(), IGNORE_ERROR) &&
		array_add(&target->threads,
			  (struct os_thread){ .tid = getpid() }) &&
		memory_copy_install(target, IGNORE_ERROR));
	CU_ASSERT(target_read_word(target, (uintptr_t)freed, &word));
	REQUIRE(memory_copy_prepare(target, IGNORE_ERROR));

	*last = 1;
	munmap(freed, page);
	memory_copy_take(target);
	CU_ASSERT(!target_read_word(target, (uintptr_t)freed, &word));
	CU_ASSERT(target_read_word(target, (uintptr_t)last, &word));
	memory_copy_seal(target);
	target->running_now = true;

	*last = 2;
	*map_page(freed, page) = 2;
	CU_ASSERT(!target_read_word(target, (uintptr_t)freed, &word));
	target_prefetch(target, (uintptr_t)last, (uintptr_t)(unread + 1));
	CU_ASSERT(target_read_word(target, (uintptr_t)last, &word) &&
		  word == 1);

	munmap(kept, 3 * page);
	target_free(target);
	warnings_fini(&warnings);
}
