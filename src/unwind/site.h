/*
 * What is known about one code address. Thousands of parked coroutines share a
 * few dozen addresses, so each is looked up once, and frames point to it.
 */
#pragma once

#include "debuginfo/source_lines.h"
#include "inferior/target.h"

struct site {
	const struct target *target;
	uint64_t pc;
	bool exact; /* execution stopped at PC; else PC is a return address */
	const struct module *module; /* NULL if it is in none */
	struct symbol symbol;	     /* zeroed if it is in none */
	uint64_t function;	     /* where its function starts, or 0 */

	struct cfi_row rules;
	bool has_cfi;
	bool skips_dwarf; /* set it before site_places, for only a symbol */
	bool guessed;	  /* without CFI, the rules may be wrong */
	uint8_t regs_with_rule[REG_PC + 1]; /* the registers that have a rule */
	uint8_t rule_count;

	struct source_places places; /* read through site_places */
	struct site *next;	     /* with the same pc */
};

struct site_cache {
	struct target *target;
	struct map sites;

	/* Functions in assembly that have no CFI and no frame; or NULL. */
	const char *frameless[2];
};

void site_cache_fini(struct site_cache *cache);

/* The cache owns the result. NULL means no memory, which is noted. */
struct site *site_get(struct site_cache *cache, uint64_t pc, bool exact);

/* The functions at SITE, innermost first. NULL means no memory here too. */
const struct source_places *site_places(struct site *site);

static inline bool site_is_in(const struct site *site, const char *function)
{
	return symbol_name_is(site->symbol.name, function);
}
