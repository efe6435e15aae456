#include "heap/memory_use.h"

#include "base/no_memory.h"
#include "inferior/live/process_facts.h"

enum {
	PAGE = TARGET_BLOCK_SIZE,
	SMALL_SIZE_MAX = 4096,
	RECENT_GROUPS = 4096,
	PAGE_MARKS = 16384,
};

struct recent_group {
	uint64_t vptr;
	struct block_group *group;
};

/* Memory that is a stack, whether it is from malloc or from mmap. */
struct claim {
	uint64_t start, end;
	enum memory_part part;
};

/*
 * A large block, or a page that is in no known block. Either may be a stack,
 * and the stacks may be found only by the same pass.
 */
struct undecided {
	uint64_t start;
	uint64_t block_size; /* 0 for a page */
	struct cxx_class *class;
	uint64_t resident, written; /* bytes */
};

struct pass {
	struct scan scan;
	struct address_map *map;
	struct memory_use *use;
	ARRAY(struct claim) claims; /* by address */
	size_t claim_hint;
	ARRAY(struct undecided) undecided; /* by address */
	bool has_vtables[PAGE_MARKS]; /* by page number; pages share marks */

	/* The block or page that the last window ended in. */
	uint64_t end;
	enum memory_part part; /* MEMORY_PARTS for the last undecided one */
	uint64_t damage_end;   /* of the last stretch of heap without blocks */

	struct block_group *small[SMALL_SIZE_MAX]; /* by size */
	struct map large;
	struct recent_group recent[RECENT_GROUPS];
	bool has_unknown;
};

const char *memory_part_name(enum memory_part part)
{
	static const char *const names[MEMORY_PARTS] = {
		"malloc_used",	"malloc_free", "quarantine", "stacks",
		"spare_stacks", "files",       "other"
	};

	return names[part];
}

static bool claim_spare_stack(void *context, uint64_t start, uint64_t end,
			      struct error *err)
{
	struct pass *pass = context;

	pass->use->spare_stack_count++;
	return array_add(&pass->claims,
			 (struct claim){ start, end, PART_SPARE_STACKS }) ||
	       error_no_memory(err);
}

static bool claim_stacks(struct pass *pass, struct error *err)
{
	struct snapshot *snapshot = pass->map->snapshot;

	array_each (coro, &snapshot->coros) {
		struct coro_stack stack;

		if (!coro_read_stack(&snapshot->runtime, coro, &stack) ||
		    !stack.size)
			continue;
		pass->use->stack_count++;
		if (!array_add(&pass->claims, (struct claim){ stack.bounds.low,
							      stack.bounds.high,
							      PART_STACKS }))
			return error_no_memory(err);
	}
	if (!runtime_each_free_stack(&snapshot->runtime, claim_spare_stack,
				     pass, err))
		return false;
	array_sort(&pass->claims, array_by_address);
	return true;
}

static const struct claim *claim_at(struct pass *pass, uint64_t address)
{
	const struct claim *claim =
		array_floor_near(&pass->claims, address, &pass->claim_hint);

	return claim && address < claim->end ? claim : NULL;
}

/* The group of SIZE and CLASS. NULL means no memory. */
static struct block_group *find_group(struct pass *pass, uint64_t size,
				      struct cxx_class *class)
{
	struct block_group *first = size < SMALL_SIZE_MAX
					    ? pass->small[size]
					    : map_get(&pass->large, size);
	struct block_group *group = first;

	while (group && group->class != class)
		group = group->next;
	if (group)
		return group;
	if (size < SMALL_SIZE_MAX)
		group = pass->small[size] = calloc(1, sizeof(*group)) ?: first;
	else
		group = map_put_new(&pass->large, size, sizeof(*group));
	if (!group || group == first) {
		no_memory_note();
		return NULL;
	}
	*group = (struct block_group){ .size = size,
				       .class = class,
				       .next = first };
	return group;
}

static bool may_be_vptr(const struct pass *pass, uint64_t word)
{
	return pass->has_vtables[word / PAGE % PAGE_MARKS];
}

/* An array, or a buffer with what an earlier object left, is of no class. */
static struct cxx_class *class_of(struct pass *pass, const struct chunk *chunk)
{
	uint64_t word;

	if (!address_map_word(pass->map, chunk->start, &word) ||
	    !may_be_vptr(pass, word))
		return NULL;

	const struct vtable_point *point =
		hierarchy_point(&pass->map->hierarchy, word);
	uint64_t size = point ? hierarchy_size(point->vtable->class) : 0;

	return point && !point->offset &&
			       (!size || chunk_fits_request(chunk, size))
		       ? point->vtable->class
		       : NULL;
}

static void add_block(struct block_group *group, uint64_t start)
{
	if (group && group->count++ < BLOCK_EXAMPLES_MAX)
		group->examples[group->count - 1] = start;
}

static enum memory_part postpone(struct pass *pass, struct undecided undecided)
{
	return no_memory_unless(array_add(&pass->undecided, undecided))
		       ? MEMORY_PARTS
		       : PART_OTHER;
}

static enum memory_part take_page(struct pass *pass, uint64_t address)
{
	pass->end = address - address % PAGE + PAGE;
	if (address < pass->damage_end)
		pass->end = MIN(pass->end, pass->damage_end);
	return postpone(pass, (struct undecided){ .start = address });
}

static enum memory_part take_chunk(struct pass *pass, uint64_t address,
				   const struct chunk *chunk)
{
	if (chunk->state == CHUNK_FREED || chunk->state == CHUNK_OVERHEAD)
		return chunk->is_quarantined ? PART_QUARANTINE
					     : PART_MALLOC_FREE;
	if (chunk->state == CHUNK_UNKNOWN && !pass->has_unknown) {
		pass->has_unknown = true;
		allocator_warn_unknown(pass->map->allocator, chunk,
				       pass->map->target->warnings);
	}
	if (!chunk->size) {
		pass->damage_end = pass->end;
		return take_page(pass, address);
	}
	if (chunk->size >= PAGE)
		return postpone(pass, (struct undecided){
					      chunk->start, chunk->size,
					      .class = class_of(pass, chunk) });
	add_block(find_group(pass, chunk->size, class_of(pass, chunk)),
		  chunk->start);
	return PART_MALLOC_USED;
}

/* A thread's own stack has no record, so it is what lies around its frames. */
static bool is_thread_stack(struct pass *pass, uint64_t address)
{
	const struct stack_region *region =
		stack_map_at(&pass->map->stacks, address);

	return region && region->of_os && !region->is_tls;
}

/* The group of a small chunk of step_live, which starts with WORD. */
static struct block_group *find_small_group(struct pass *pass, uint64_t start,
					    uint32_t size, uint64_t word)
{
	enum { ALIGNMENT = 16, SPREAD = 33 };

	/* A branch here would often be mispredicted. */
	uint64_t vptr = word & -(uint64_t)may_be_vptr(pass, word);
	struct recent_group *recent =
		&pass->recent[(vptr * SPREAD + size / ALIGNMENT) %
			      RECENT_GROUPS];

	if (!recent->group || recent->vptr != vptr ||
	    recent->group->size != size) {
		struct chunk chunk = {
			.start = start,
			.size = size,
			.slack = (size < 2 * ALIGNMENT ? size : ALIGNMENT) - 1
		};

		*recent = (struct recent_group){
			vptr, find_group(pass, size, class_of(pass, &chunk))
		};
	}
	return recent->group;
}

/* Most of a heap is small live blocks, so this loop sets the speed. */
static bool take_live_run(struct pass *pass, uint64_t address)
{
	enum { RUN_MAX = 256, WORD = 8 };
	struct allocator *allocator = pass->map->allocator;
	const struct target_window window = pass->map->window;
	uint32_t sizes[RUN_MAX];
	size_t count = allocator && allocator->step_live
			       ? allocator->step_live(allocator, address, sizes,
						      RUN_MAX)
			       : 0;

	for (size_t i = 0; i < count; address += sizes[i++] + WORD) {
		uint64_t start = address + WORD;
		uint64_t word = bytes_load(
			window.bytes + (start - window.address), WORD, false);

		add_block(find_small_group(pass, start, sizes[i], word), start);
	}
	pass->end = address;
	pass->part = PART_MALLOC_USED;
	return count;
}

/* Find what the memory from ADDRESS on is, and how far that goes. */
static void step(struct pass *pass, uint64_t address)
{
	struct chunk chunk;

	if (address < pass->damage_end) {
		pass->part = take_page(pass, address);
	} else if (!take_live_run(pass, address)) {
		pass->end =
			allocator_step(pass->map->allocator, address, &chunk);
		pass->part = pass->end > address
				     ? take_chunk(pass, address, &chunk)
				     : take_page(pass, address);
	}
}

/* gcore writes the pages that were never touched too. */
static uint64_t count_written(const uint8_t *bytes, uint64_t size)
{
	static const uint8_t zeros[PAGE];
	uint64_t written = 0;

	for (uint64_t at = 0; at < size; at += PAGE)
		if (memcmp(bytes + at, zeros, MIN(size - at, PAGE)) != 0)
			written += MIN(size - at, PAGE);
	return written;
}

static void take_window(struct scan *scan)
{
	struct pass *pass = (struct pass *)scan;
	const struct target_window window = pass->map->window;
	bool is_core = pass->map->target->kind == TARGET_CORE;
	uint64_t end = window.address + window.size;

	for (uint64_t at = window.address, size; at < end; at += size) {
		if (at >= pass->end)
			step(pass, at);
		size = MIN(pass->end, end) - at;
		if (pass->part != MEMORY_PARTS) {
			pass->use->parts[pass->part] += size;
			continue;
		}

		struct undecided *last = array_last(&pass->undecided);

		last->resident += size;
		last->written +=
			is_core ? count_written(window.bytes +
							(at - window.address),
						size)
				: size;
	}
}

static enum memory_part part_of(struct pass *pass,
				const struct undecided *undecided)
{
	const struct claim *claim = claim_at(pass, undecided->start);

	if (claim)
		return claim->part;
	if (undecided->block_size)
		return PART_MALLOC_USED;
	if (is_thread_stack(pass, undecided->start | (PAGE - 1)))
		return PART_STACKS;
	return target_module_at(pass->map->target, undecided->start)
		       ? PART_FILES
		       : PART_OTHER;
}

static void decide(struct pass *pass)
{
	array_each (each, &pass->undecided) {
		enum memory_part part = part_of(pass, each);

		if (part == PART_MALLOC_USED)
			add_block(
				find_group(pass, each->block_size, each->class),
				each->start);
		pass->use->parts[part] += part == PART_MALLOC_USED
						  ? each->resident
						  : each->written;
	}
}

static void collect(struct memory_use *use, struct block_group *first)
{
	for (struct block_group *group = first, *next; group; group = next) {
		next = group->next;
		no_memory_unless(array_add(&use->blocks, *group));
		free(group);
	}
}

static void pass_free(struct pass *pass)
{
	for (size_t size = 0; size < SMALL_SIZE_MAX; size++)
		collect(pass->use, pass->small[size]);
	map_each (entry, &pass->large)
		collect(pass->use, entry->value);
	map_fini(&pass->large, NULL);
	array_fini(&pass->claims);
	array_fini(&pass->undecided);
	free(pass);
}

/* The pass sees no code, and no sanitizer's shadow. The kernel counts those. */
static void add_up(struct memory_use *use, const struct target *target)
{
	struct process_size size = process_size_of(target);
	uint64_t known = 0;

	use->is_of_process = size.resident;
	if (use->is_of_process)
		use->parts[PART_FILES] = size.in_files;
	for (enum memory_part part = 0; part < PART_OTHER; part++)
		known += use->parts[part];
	use->resident = size.resident ?: known + use->parts[PART_OTHER];
	use->swapped = size.swapped;
	use->parts[PART_OTHER] =
		MAX(use->resident + use->swapped, known) - known;
}

bool memory_use_find(struct memory_use *use, struct address_map *map,
		     struct error *err)
{
	struct pass *pass = calloc(1, sizeof(*pass));

	if (!pass)
		return error_no_memory(err);
	pass->scan = (struct scan){ map->target, .window = &map->window,
				    .leave = take_window };
	pass->map = map;
	pass->use = use;
	map_each (entry, &map->hierarchy.points)
		pass->has_vtables[entry->key / PAGE % PAGE_MARKS] = true;

	bool ok = address_map_pass(map, &pass->scan, err) &&
		  claim_stacks(pass, err);

	if (ok)
		decide(pass);
	pass_free(pass);
	add_up(use, map->target);
	return ok && hierarchy_check(&map->hierarchy, err);
}
