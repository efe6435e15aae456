#include "inferior/scan/follow_pointers.h"

#include "base/interrupt.h"
#include "base/progress.h"
#include "base/util.h"

enum {
	PAGE = TARGET_BLOCK_SIZE,
	PERF_FDS_MAX = 1 << 18,
	LOWEST_POINTER = 1 << 16,
};

struct follow_pointers {
	struct target *target;
	ARRAY(uint64_t) pages;
	struct map seen;
	struct progress progress;
	uint8_t page[PAGE];
};

static void follow_pointers_fini(struct follow_pointers *crawl)
{
	progress_fini(&crawl->progress);
	array_fini(&crawl->pages);
	map_fini(&crawl->seen, NULL);
}

static bool add_page(struct follow_pointers *crawl, uint64_t address)
{
	uint64_t page = address - address % PAGE;

	if (address < LOWEST_POINTER || address >> 56 ||
	    crawl->pages.count == PERF_FDS_MAX || map_get(&crawl->seen, page))
		return true;

	const struct module *module = target_module_at(crawl->target, address);

	if (module && address - module->bias < module->image->data)
		return true;
	return map_put(&crawl->seen, page, crawl) &&
	       array_add(&crawl->pages, page);
}

static bool add_roots(struct follow_pointers *crawl)
{
	bool ok = true;

	array_each (thread, &crawl->target->threads)
		for (unsigned reg = 0; reg < REGS_COUNT; reg++)
			if (regs_has(&thread->regs, reg))
				ok &= add_page(crawl, thread->regs.value[reg]);
	array_each (module, &crawl->target->modules)
		for (uint64_t at = module->image->data;
		     at < module->image->end &&
		     crawl->pages.count < PERF_FDS_MAX;
		     at += PAGE)
			ok &= add_page(crawl, at + module->bias);
	return ok;
}

/* A heap goes on in the next page; an empty page ends a stack. */
static bool add_neighbours(struct follow_pointers *crawl, uint64_t page)
{
	size_t word = crawl->target->arch->word_size;
	bool empty = true;
	bool ok = true;

	for (size_t at = 0; at < PAGE; at += word) {
		uint64_t value = target_word(crawl->target, crawl->page + at);

		empty &= !value;
		if (value % word == 0)
			ok &= add_page(crawl, value);
	}
	return ok && (empty || (add_page(crawl, page + PAGE) &&
				add_page(crawl, page - PAGE)));
}

bool follow_pointers_pages(struct target *target, page_visit *visit,
			   void *context, struct error *err)
{
	CLEANUP(follow_pointers_fini)
	struct follow_pointers crawl = { target, .progress = progress_start(
							 "Searching") };
	struct memory *memory = target->memory;

	if (!add_roots(&crawl))
		return error_no_memory(err);
	for (size_t i = 0; i < crawl.pages.count; i++) {
		uint64_t page = crawl.pages.items[i];

		if (!interrupt_check(err))
			return false;
		progress_show(&crawl.progress, i, crawl.pages.count);
		if (memory->read(memory, page, crawl.page, PAGE) != PAGE)
			continue;
		if (!visit(context, page, crawl.page, err))
			return false;
		if (!add_neighbours(&crawl, page))
			return error_no_memory(err);
	}
	if (crawl.pages.count == PERF_FDS_MAX)
		warnings_add_damage(
			target->warnings,
			"the search of the remote target stopped at "
			"its limit of %d pages",
			PERF_FDS_MAX);
	return true;
}
