#include "unwind/site.h"

#include "unwind/fallback_rules.h"

/* A return address may already be in the next function or line: step back. */
static uint64_t lookup_address(const struct site *site)
{
	return site->exact ? site->pc : site->pc - 1;
}

static void find_rules(const struct site_cache *cache, struct site *site)
{
	if (!guess_signal_frame(cache->target, site)) {
		site->has_cfi =
			site->module &&
			module_cfi_at(site->module, lookup_address(site),
				      &site->rules);
		if (!site->has_cfi)
			guess_rules(cache, site);
	}
	for (unsigned reg = 0; reg <= REG_PC; reg++)
		if (site->rules.regs[reg].kind != CFI_UNSPECIFIED)
			site->regs_with_rule[site->rule_count++] = reg;
}

static void site_init(struct site *site, const struct site_cache *cache,
		      uint64_t pc, bool exact)
{
	struct target *target = cache->target;

	site->target = target;
	site->pc = pc;
	site->exact = exact;
	site->module = target_module_at(target, lookup_address(site));
	if (site->module)
		module_symbol_at(site->module, lookup_address(site),
				 &site->symbol);
	find_rules(cache, site);
	site->function =
		site->symbol.name ? site->symbol.address : site->rules.function;
}

static void site_free_chain(void *first)
{
	for (struct site *site = first, *next; site; site = next) {
		next = site->next;
		source_places_fini(&site->places);
		free(site);
	}
}

void site_cache_fini(struct site_cache *cache)
{
	map_fini(&cache->sites, site_free_chain);
}

struct site *site_get(struct site_cache *cache, uint64_t pc, bool exact)
{
	pc &= ~cache->target->non_address_bits;

	struct site *first = map_get(&cache->sites, pc);

	for (struct site *site = first; site; site = site->next)
		if (site->exact == exact)
			return site;

	struct site *site = map_put_new(&cache->sites, pc, sizeof(*site));

	if (!site)
		return NULL;
	image_lock();
	site_init(site, cache, pc, exact);
	target_check_files(cache->target);
	image_unlock();
	site->next = first;
	return site;
}

const struct source_places *site_places(struct site *site)
{
	if (site->places.list.count)
		return &site->places;
	image_lock();

	bool ok = source_places_init(&site->places, site->module,
				     lookup_address(site), !site->skips_dwarf);

	target_check_files(site->target);
	image_unlock();
	return ok ? &site->places : NULL;
}
