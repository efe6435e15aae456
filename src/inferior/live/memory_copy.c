#include "inferior/live/memory_copy.h"

#include "base/worker.h"
#include "inferior/live/process.h"

#include <limits.h>
#include <sys/uio.h>

enum {
	PAGE = TARGET_BLOCK_SIZE,
	/* One more range in a call costs as much as copying this many bytes. */
	GAP_MAX = 1024,
	RECENT_RANGES = 3,
	/* Below this, a second thread costs more than it saves. */
	PARALLEL_RANGES_MIN = 2048,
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

struct range_set {
	ARRAY(struct range) ranges;
	uint8_t *room;
	size_t hints[2]; /* reads alternate between stacks and heap */
	bool next_hint;
};

struct memory_copy {
	struct memory memory;
	struct memory *live;
	int tid;
	enum phase phase;
	struct range_set changing, steady;
	struct range_set *active; /* the set that is being recorded or copied */
	size_t next_batch;
	struct map pages; /* struct target_block, by address */
};

static const struct target_block *find_page(struct memory_copy *copy,
					    uint64_t address)
{
	struct target_block *page = map_get(&copy->pages, address);

	if (page || copy->phase != STOPPED || !(page = malloc(sizeof(*page))))
		return page;
	page->address = address;
	page->size = copy->live->read(copy->live, address, page->bytes, PAGE);
	if (map_put(&copy->pages, address, page))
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

static void memory_copy_record_read(struct memory *memory, uint64_t address,
				    size_t size)
{
	struct memory_copy *copy = (struct memory_copy *)memory;

	if (copy->phase != REHEARSING || !size ||
	    !process_is_plain(copy->live, address, address + size))
		return;
	/* Most reads are of the next member of a struct that was just read. */
	for (size_t i = copy->active->ranges.count;
	     i-- > 0 && copy->active->ranges.count - i <= RECENT_RANGES;) {
		struct range *range = &copy->active->ranges.items[i];
		uint64_t start = MIN(range->address, address);
		uint64_t end =
			MAX(range->address + range->size, address + size);

		if (end - start <= range->size + size + GAP_MAX &&
		    end - start <= INT32_MAX) {
			*range = (struct range){ start, end - start, NULL };
			return;
		}
	}
	/* If there is no memory to record it, the stop only takes longer. */
	(void)array_add(&copy->active->ranges,
			(struct range){ address, size, NULL });
}

static bool find_in(struct range_set *set, uint64_t address,
		    struct target_window *out)
{
	set->next_hint = !set->next_hint;

	const struct range *range = array_floor_near(
		&set->ranges, address, &set->hints[set->next_hint]);

	if (!range || address - range->address >= range->size)
		return false;
	*out = (struct target_window){ range->address, range->size,
				       range->bytes };
	return true;
}

/*
 * What the stop has read is newer than the steady ranges, so those come last.
 */
static bool memory_copy_find(struct memory *memory, uint64_t address,
			     struct target_window *out)
{
	struct memory_copy *copy = (struct memory_copy *)memory;

	if (copy->phase == REHEARSING)
		return false;
	if (find_in(&copy->changing, address, out))
		return true;

	const struct target_block *page =
		find_page(copy, address - address % PAGE);

	if (!page)
		return copy->phase == SEALED &&
		       find_in(&copy->steady, address, out);

	/* A page that was unmapped at the stop stays empty, whatever comes
	 * there. */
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
	struct memory_copy *copy = (struct memory_copy *)memory;

	copy->live->free(copy->live);
	array_fini(&copy->changing.ranges);
	array_fini(&copy->steady.ranges);
	map_fini(&copy->pages, free);
	free(copy->changing.room);
	free(copy->steady.room);
	free(copy);
}

bool memory_copy_install(struct target *target, struct error *err)
{
	struct memory_copy *copy = calloc(1, sizeof(*copy));

	if (!copy)
		return error_no_memory(err);
	copy->memory =
		(struct memory){ .read = memory_copy_read,
				 .each_written = memory_copy_each_written,
				 .free = memory_copy_free,
				 .record_read = memory_copy_record_read,
				 .find_copy = memory_copy_find };
	copy->live = target->memory;
	copy->active = &copy->changing;
	copy->tid = target->threads.items[0].tid;
	target->memory = &copy->memory;
	target_clear_cache(target);
	return true;
}

void memory_copy_record_steady(struct target *target, bool is_steady)
{
	struct memory_copy *copy = (struct memory_copy *)target->memory;

	copy->active = is_steady ? &copy->steady : &copy->changing;
}

/* Merge close ranges; return the size. A gap under a page is mapped too. */
static size_t merge(struct range_set *set)
{
	struct range *kept = set->ranges.items;
	size_t total = 0;

	array_sort(&set->ranges, array_by_address);
	array_each (range, &set->ranges) {
		uint64_t end = range->address + range->size;

		if (range->address > kept->address + kept->size + GAP_MAX ||
		    end - kept->address > INT32_MAX)
			*++kept = *range;
		else if (end > kept->address + kept->size)
			kept->size = end - kept->address;
	}
	if (set->ranges.count)
		set->ranges.count = kept - set->ranges.items + 1;
	array_each (range, &set->ranges)
		total += range->size;
	return total;
}

static bool make_room(struct range_set *set)
{
	size_t total = merge(set);
	uint8_t *at = set->room = malloc(total + 1);

	if (!at)
		return false;
	/* Take the page faults now, not during the stop. */
	explicit_bzero(at, total);
	array_each (range, &set->ranges) {
		range->bytes = at;
		at += range->size;
	}
	return true;
}

/* Copy up to COUNT RANGES, and return how many are finished. */
static size_t copy_some(struct memory_copy *copy, struct range *ranges,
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

	ssize_t got = process_vm_readv(copy->tid, &ours, 1, theirs, count, 0);

	for (; done < count && got >= (ssize_t)ranges[done].size; done++)
		got -= ranges[done].size;
	if (done == count)
		return done;

	/* This range is no longer mapped, or the system call is forbidden. */
	ranges[done].size =
		copy->live->read(copy->live, ranges[done].address,
				 ranges[done].bytes, ranges[done].size);
	return done + 1;
}

static void *copy_batches(void *argument)
{
	struct memory_copy *copy = argument;
	size_t total = copy->active->ranges.count;

	for (size_t at; (at = __atomic_fetch_add(&copy->next_batch, IOV_MAX,
						 __ATOMIC_RELAXED)) < total;)
		for (size_t end = MIN(total, at + IOV_MAX); at < end;)
			at += copy_some(copy, &copy->active->ranges.items[at],
					end - at);
	return NULL;
}

static void copy_set(struct memory_copy *copy, struct range_set *set)
{
	pthread_t second;

	copy->active = set;
	copy->next_batch = 0;

	bool parallel = set->ranges.count >= PARALLEL_RANGES_MIN &&
			worker_start(&second, copy_batches, copy, IGNORE_ERROR);

	copy_batches(copy);
	if (parallel)
		pthread_join(second, NULL);
}

bool memory_copy_prepare(struct target *target, struct error *err)
{
	struct memory_copy *copy = (struct memory_copy *)target->memory;

	if (!make_room(&copy->changing) || !make_room(&copy->steady))
		return error_no_memory(err);
	copy_set(copy, &copy->steady);
	return true;
}

void memory_copy_take(struct target *target)
{
	struct memory_copy *copy = (struct memory_copy *)target->memory;

	copy_set(copy, &copy->changing);
	copy->phase = STOPPED;
	target_clear_cache(target);
}

void memory_copy_seal(struct target *target)
{
	((struct memory_copy *)target->memory)->phase = SEALED;
}
