#include "unwind/site.h"

/* A call may be the last instruction of its function or of its line. */
static uint64_t lookup_address(const struct site *site)
{
	return site->exact ? site->pc : site->pc - 1;
}

static struct cfi_rule saved_at(int64_t offset)
{
	return (struct cfi_rule){ .kind = CFI_AT_OFFSET, .offset = offset };
}

/* The rules before a function has touched the stack. */
static void assume_entry(const struct arch *arch, struct cfi_row *rules)
{
	rules->cfa = (struct cfi_rule){ CFI_IS_REGISTER, arch->sp,
					arch->word_size, NULL };
	rules->regs[rules->return_column] = saved_at(-arch->word_size);
}

static void assume_frame_pointer(const struct arch *arch, struct cfi_row *rules)
{
	/* Nothing tells where it saved the other registers. */
	for (unsigned reg = 0; reg < REGS_GENERAL; reg++)
		if (arch->preserved & reg_bit(reg))
			rules->regs[reg].kind = CFI_UNDEFINED;
	rules->cfa = (struct cfi_rule){ CFI_IS_REGISTER, arch->fp,
					arch->frame.cfa_from_fp, NULL };
	rules->regs[arch->fp] = saved_at(arch->frame.fp_from_cfa);
	rules->regs[rules->return_column] =
		saved_at(arch->frame.return_from_cfa);
}

static bool has_no_frame(const struct site *site)
{
	if (!site->exact)
		return false;
	/* A call through a bad pointer, or State Threads' assembly. */
	return !site->module || site->pc == site->symbol.address ||
	       site_is_in(site, "_st_md_cxt_save") ||
	       site_is_in(site, "_st_md_cxt_restore");
}

static void find_rules(const struct arch *arch, struct site *site)
{
	struct cfi_row *rules = &site->rules;

	if (!site->module ||
	    !module_cfi_at(site->module, lookup_address(site), rules)) {
		*rules = (struct cfi_row){ .return_column =
						   arch->return_column };
		site->guessed = !has_no_frame(site);
		if (site->guessed)
			assume_frame_pointer(arch, rules);
		else
			assume_entry(arch, rules);
	}
	for (unsigned reg = 0; reg < REGS_GENERAL; reg++)
		if (rules->regs[reg].kind != CFI_UNSPECIFIED)
			site->ruled[site->ruled_count++] = reg;
}

static struct site *site_new(struct target *target, uint64_t pc, bool exact)
{
	struct site *site = calloc(1, sizeof(*site));

	if (!site)
		return NULL;
	site->pc = pc;
	site->exact = exact;
	site->module = target_module_at(target, lookup_address(site));
	if (site->module)
		module_symbol_at(site->module, lookup_address(site),
				 &site->symbol);
	find_rules(target->arch, site);
	site->function =
		site->symbol.name ? site->symbol.address : site->rules.function;
	return site;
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
	struct site *first = map_get(&cache->sites, pc);

	for (struct site *site = first; site; site = site->next)
		if (site->exact == exact)
			return site;

	struct site *site = site_new(cache->target, pc, exact);

	if (!site || !map_put(&cache->sites, pc, site)) {
		free(site);
		return NULL;
	}
	site->next = first;
	return site;
}

const struct source_places *site_places(struct site *site)
{
	if (!site->places.list.count &&
	    !source_places_init(&site->places, site->module,
				lookup_address(site)))
		return NULL;
	return &site->places;
}
