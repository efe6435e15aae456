#include "target/scan.h"

#include "base/interrupt.h"
#include "base/util.h"

enum {
	CHUNK_SIZE = 1 << 18, /* it stays in the processor's cache */
	PAGE = TARGET_BLOCK_SIZE,
	PROBES_MAX = 1 << 18,
	LOWEST_POINTER = 1 << 16,
};

struct scan {
	struct target *target;
	scan_visit *visit;
	void *context;
	uint8_t *chunk;

	/* For following pointers. */
	ARRAY(uint64_t) pages;
	struct map seen;
};

static void scan_fini(struct scan *scan)
{
	free(scan->chunk);
	array_fini(&scan->pages);
	map_fini(&scan->seen, NULL);
}

static bool scan_range(void *context, uint64_t start, uint64_t end,
		       struct error *err)
{
	struct scan *scan = context;
	struct memory *memory = scan->target->memory;

	for (uint64_t at = start + -start % 8; at >= start && at < end;) {
		size_t wanted = end - at < CHUNK_SIZE ? end - at : CHUNK_SIZE;
		size_t got = memory->read(memory, at, scan->chunk, wanted);

		if (!interrupt_check(err) ||
		    !scan->visit(scan->context, at, scan->chunk, got - got % 8,
				 err))
			return false;
		at += got == wanted ? got : got - got % PAGE + PAGE;
	}
	return true;
}

static bool add_page(struct scan *scan, uint64_t address)
{
	uint64_t page = address - address % PAGE;

	if (address < LOWEST_POINTER || address >> 56 ||
	    scan->pages.count == PROBES_MAX || map_get(&scan->seen, page))
		return true;

	const struct module *module = target_module_at(scan->target, address);

	if (module && address - module->bias < module->image->data)
		return true;
	return map_put(&scan->seen, page, scan) &&
	       array_add(&scan->pages, page);
}

static bool add_roots(struct scan *scan)
{
	bool ok = true;

	array_each (thread, &scan->target->threads)
		for (unsigned reg = 0; reg < REGS_COUNT; reg++)
			if (regs_has(&thread->regs, reg))
				ok &= add_page(scan, thread->regs.value[reg]);
	array_each (module, &scan->target->modules)
		for (uint64_t at = module->image->data;
		     at < module->image->end && scan->pages.count < PROBES_MAX;
		     at += PAGE)
			ok &= add_page(scan, at + module->bias);
	return ok;
}

/* A heap goes on in the next page; an empty page ends a stack. */
static bool add_neighbours(struct scan *scan, uint64_t page)
{
	size_t word = scan->target->arch->word_size;
	bool empty = true;
	bool ok = true;

	for (size_t at = 0; at < PAGE; at += word) {
		uint64_t value = target_word(scan->target, scan->chunk + at);

		empty &= !value;
		if (value % word == 0)
			ok &= add_page(scan, value);
	}
	return ok && (empty || (add_page(scan, page + PAGE) &&
				add_page(scan, page - PAGE)));
}

static bool follow_pointers(struct scan *scan, struct error *err)
{
	struct memory *memory = scan->target->memory;

	if (!add_roots(scan))
		return error_no_memory(err);
	for (size_t i = 0; i < scan->pages.count; i++) {
		uint64_t page = scan->pages.items[i];

		if (!interrupt_check(err))
			return false;
		if (memory->read(memory, page, scan->chunk, PAGE) != PAGE)
			continue;
		if (!scan->visit(scan->context, page, scan->chunk, PAGE, err))
			return false;
		if (!add_neighbours(scan, page))
			return error_no_memory(err);
	}
	if (scan->pages.count == PROBES_MAX)
		caveats_missing(scan->target->caveats,
				"the search of the remote target stopped at "
				"its limit of %d pages",
				PROBES_MAX);
	return true;
}

bool scan_memory(struct target *target, scan_visit *visit, void *context,
		 struct error *err)
{
	CLEANUP(scan_fini)
	struct scan scan = {
		.target = target,
		.visit = visit,
		.context = context,
		.chunk = malloc(CHUNK_SIZE),
	};

	if (!scan.chunk)
		return error_no_memory(err);
	if (!target->memory->each_written)
		return follow_pointers(&scan, err);
	return target->memory->each_written(target->memory, scan_range, &scan,
					    err);
}
