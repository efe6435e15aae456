#include "inferior/scan/follow_pointers.h"

#include "base/interrupt.h"
#include "base/progress.h"

enum {
	PAGE = TARGET_BLOCK_SIZE,
	PAGES_MAX = 1 << 18,
	LOWEST_POINTER = 1 << 16,
};

struct search {
	struct target *target;
	ARRAY(uint64_t) pages;
	struct map seen;
	struct progress progress;
	uint8_t page[PAGE];
};

static void search_fini(struct search *search)
{
	progress_fini(&search->progress);
	array_fini(&search->pages);
	map_fini(&search->seen, NULL);
}

static void add_page(struct search *search, uint64_t address)
{
	uint64_t page = address - address % PAGE;

	if (address < LOWEST_POINTER || address >> 56 ||
	    search->pages.count == PAGES_MAX || map_get(&search->seen, page))
		return;

	const struct module *module = target_module_at(search->target, address);

	if (module && address - module->bias < module->image->data)
		return;
	no_memory_unless(map_put(&search->seen, page, search) &&
			 array_add(&search->pages, page));
}

static void add_roots(struct search *search)
{
	array_each (thread, &search->target->threads)
		for (unsigned reg = 0; reg < REGS_COUNT; reg++)
			if (regs_has(&thread->regs, reg))
				add_page(search, thread->regs.value[reg]);
	array_each (module, &search->target->modules)
		for (uint64_t at = module->image->data;
		     at < module->image->end && search->pages.count < PAGES_MAX;
		     at += PAGE)
			add_page(search, at + module->bias);
}

/* Add the pages that PAGE points to, and the two pages beside it. */
static void add_neighbours(struct search *search, uint64_t page)
{
	size_t word = search->target->arch->word_size;
	bool empty = true;

	for (size_t at = 0; at < PAGE; at += word) {
		uint64_t value = target_word(search->target, search->page + at);

		empty &= !value;
		if (value % word == 0)
			add_page(search, value);
	}
	/* A heap continues in the next page, but an empty page ends a stack. */
	if (empty)
		return;
	add_page(search, page + PAGE);
	add_page(search, page - PAGE);
}

bool follow_pointers_pages(struct target *target, page_visit *visit,
			   void *context, struct error *err)
{
	CLEANUP(search_fini)
	struct search search = { target,
				 .progress = progress_start("Searching") };
	struct memory *memory = target->memory;

	add_roots(&search);
	for (size_t i = 0; i < search.pages.count; i++) {
		uint64_t page = search.pages.items[i];

		if (!interrupt_check(err))
			return false;
		progress_show(&search.progress, i, search.pages.count);
		if (memory->read(memory, page, search.page, PAGE) != PAGE)
			continue;
		if (!visit(context, page, search.page, err))
			return false;
		add_neighbours(&search, page);
	}
	target->memory_lost = search.pages.count == PAGES_MAX;
	if (target->memory_lost)
		warnings_add_damage(
			target->warnings,
			"the search of the remote target stopped at "
			"its limit of %d pages",
			PAGES_MAX);
	return true;
}
