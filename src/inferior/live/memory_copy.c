#include "inferior/live/memory_copy.h"

#include "base/worker.h"
#include "inferior/live/process.h"

#include <limits.h>
#include <sys/uio.h>

enum {
	PAGE = TARGET_BLOCK_SIZE,
	/* Each range of a call costs as much as copying this many bytes. */
	GAP_MAX = 2048,
	/* Below this, a second thread costs more than it saves. */
	SHARED_RANGES_MIN = 2048,
};

struct range {
	uint64_t address;
	uint32_t size;
	uint8_t *bytes;
};

enum phase {
	REHEARSING,
	STOPPED,
	SEALED,
};

struct memory_copy {
	struct memory memory;
	struct memory *live;
	int tid;
	enum phase phase;
	ARRAY(struct range) ranges;
	uint8_t *room;
	struct map pages; /* struct target_block, by address */
	size_t next_batch;
	size_t hints[2]; /* reads go to and fro between stacks and heap */
	bool turn;
};

static const struct target_block *find_page(struct memory_copy *frozen,
					    uint64_t address)
{
	struct target_block *page = map_get(&frozen->pages, address);

	if (page || frozen->phase != STOPPED || !(page = malloc(sizeof(*page))))
		return page;
	page->address = address;
	page->size =
		frozen->live->read(frozen->live, address, page->bytes, PAGE);
	if (map_put(&frozen->pages, address, page))
		return page;
	free(page);
	return NULL;
}

static size_t memory_copy_read(struct memory *memory, uint64_t address,
			       void *buffer, size_t size)
{
	struct memory *live = ((struct memory_copy *)memory)->live;

	return live->read(live, address, buffer, size);
}

static void memory_copy_note(struct memory *memory, uint64_t address,
			     size_t size)
{
	struct memory_copy *frozen = (struct memory_copy *)memory;

	/* Without it, the stop only takes longer. */
	if (frozen->phase == REHEARSING && size &&
	    process_is_plain(frozen->live, address, address + size))
		(void)array_add(&frozen->ranges,
				(struct range){ address, size, NULL });
}

static bool memory_copy_view(struct memory *memory, uint64_t address,
			     struct target_window *out)
{
	struct memory_copy *frozen = (struct memory_copy *)memory;

	if (frozen->phase == REHEARSING)
		return false;

	frozen->turn = !frozen->turn;

	const struct range *range = array_floor_near(
		&frozen->ranges, address, &frozen->hints[frozen->turn]);

	if (range && address - range->address < range->size) {
		*out = (struct target_window){ range->address, range->size,
					       range->bytes };
		return true;
	}

	const struct target_block *page =
		find_page(frozen, address - address % PAGE);

	if (!page || address - page->address >= page->size)
		return false;
	*out = (struct target_window){ page->address, page->size, page->bytes };
	return true;
}

static bool memory_copy_each_written(struct memory *memory, range_visit *visit,
				     void *context, struct error *err)
{
	struct memory *live = ((struct memory_copy *)memory)->live;

	return live->each_written(live, visit, context, err);
}

static void memory_copy_free(struct memory *memory)
{
	struct memory_copy *frozen = (struct memory_copy *)memory;

	frozen->live->free(frozen->live);
	array_fini(&frozen->ranges);
	map_fini(&frozen->pages, free);
	free(frozen->room);
	free(frozen);
}

bool memory_copy_install(struct target *target, struct error *err)
{
	struct memory_copy *frozen = calloc(1, sizeof(*frozen));

	if (!frozen)
		return error_no_memory(err);
	frozen->memory =
		(struct memory){ .read = memory_copy_read,
				 .each_written = memory_copy_each_written,
				 .free = memory_copy_free,
				 .record_read = memory_copy_note,
				 .find_copy = memory_copy_view };
	frozen->live = target->memory;
	frozen->tid = target->threads.items[0].tid;
	target->memory = &frozen->memory;
	target_clear_cache(target);
	return true;
}

/* A gap that is within a page of either neighbour is mapped if they are. */
static size_t merge(struct memory_copy *frozen)
{
	struct range *kept = frozen->ranges.items;
	size_t total = 0;

	array_sort(&frozen->ranges, array_by_address);
	array_each (range, &frozen->ranges) {
		uint64_t end = range->address + range->size;

		if (range->address > kept->address + kept->size + GAP_MAX ||
		    end - kept->address > INT32_MAX)
			*++kept = *range;
		else if (end > kept->address + kept->size)
			kept->size = end - kept->address;
	}
	if (frozen->ranges.count)
		frozen->ranges.count = kept - frozen->ranges.items + 1;
	array_each (range, &frozen->ranges)
		total += range->size;
	return total;
}

bool memory_copy_prepare(struct target *target, struct error *err)
{
	struct memory_copy *frozen = (struct memory_copy *)target->memory;
	size_t total = merge(frozen);
	uint8_t *at = frozen->room = malloc(total + 1);

	if (!at)
		return error_no_memory(err);

	/* Take its page faults now. */
	explicit_bzero(at, total);
	array_each (range, &frozen->ranges) {
		range->bytes = at;
		at += range->size;
	}
	return true;
}

/* Copy some of the COUNT RANGES, and return how many are dealt with. */
static size_t copy_some(struct memory_copy *frozen, struct range *ranges,
			size_t count)
{
	struct iovec ours = { ranges->bytes, 0 };
	struct iovec theirs[IOV_MAX];
	size_t done = 0;

	if (!count)
		return 0;
	for (size_t i = 0; i < count; i++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		theirs[i].iov_base = (void *)(uintptr_t)ranges[i].address;
		theirs[i].iov_len = ranges[i].size;
		ours.iov_len += ranges[i].size;
	}

	ssize_t got = process_vm_readv(frozen->tid, &ours, 1, theirs, count, 0);

	for (; done < count && got >= (ssize_t)ranges[done].size; done++)
		got -= ranges[done].size;
	if (done == count)
		return done;

	/* It has been unmapped since, or the call is forbidden. */
	ranges[done].size =
		frozen->live->read(frozen->live, ranges[done].address,
				   ranges[done].bytes, ranges[done].size);
	return done + 1;
}

static void *copy_batches(void *argument)
{
	struct memory_copy *frozen = argument;
	size_t total = frozen->ranges.count;

	for (size_t at; (at = __atomic_fetch_add(&frozen->next_batch, IOV_MAX,
						 __ATOMIC_RELAXED)) < total;)
		for (size_t end = total - at < IOV_MAX ? total : at + IOV_MAX;
		     at < end;)
			at += copy_some(frozen, &frozen->ranges.items[at],
					end - at);
	return NULL;
}

void memory_copy_take(struct target *target)
{
	struct memory_copy *frozen = (struct memory_copy *)target->memory;
	struct error ignored;
	pthread_t second;
	bool shared = frozen->ranges.count >= SHARED_RANGES_MIN &&
		      worker_start(&second, copy_batches, frozen, &ignored);

	copy_batches(frozen);
	if (shared)
		pthread_join(second, NULL);
	frozen->phase = STOPPED;
	target_clear_cache(target);
}

void memory_copy_seal(struct target *target)
{
	((struct memory_copy *)target->memory)->phase = SEALED;
}
