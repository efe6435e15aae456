/* A coroutine's name, id and handler, from SRS's object for it. */
#include "srs/srs.h"

#include "base/intern_pool.h"
#include "debuginfo/types.h"
#include "srs/state.h"

#include <stdio.h>

/* Their static `pfn` starts every coroutine, with the object as argument. */
static const char *const coroutine_classes[] = { "SrsFastCoroutine",
						 "SrsSTCoroutine" };

bool identities_are_of_srs(const struct identities *identities)
{
	return !identities->srs || identities->srs->class;
}

void identities_fini(struct identities *identities)
{
	if (identities->srs) {
		clients_fini(&identities->srs->clients);
		map_fini(&identities->srs->waking, NULL);
	}
	free(identities->srs);
	pool_fini(&identities->strings);
	dynamic_types_fini(&identities->types);
}

void identities_forget(struct identities *identities)
{
	enum { STRINGS_KEPT_MAX = 20000 };
	struct srs *srs = identities->srs;

	/* Starting afresh costs a search of the debug information. */
	if (identities->strings.count > STRINGS_KEPT_MAX) {
		identities_fini(identities);
		*identities =
			(struct identities){ .snapshot = identities->snapshot };
	} else if (srs) {
		clients_forget(&srs->clients);
		map_fini(&srs->waking, NULL);
		srs->has_joiners = srs->manager_is_awake = false;
	}
}

static bool find_coroutine_class(struct srs *srs, const char *name)
{
	char start[64];
	struct symbol symbol;
	Dwarf_Die class;

	snprintf(start, sizeof(start), "_ZN%zu%s3pfnEPv", strlen(name), name);
	if (!module_symbol_named(srs->fields.module, start, &symbol))
		return false;
	srs->class = name;
	srs->start = symbol.address & ~srs->fields.target->non_address_bits;
	if (!type_find_class(srs->fields.module, name, &class)) {
		warnings_add(srs->fields.target->warnings,
			     "SRS has no debug information here, so its "
			     "coroutines lack their names, ids and clients");
		return true;
	}
	srs->name = fields_find(&srs->fields, &class, "name", "");
	srs->handler = fields_find(&srs->fields, &class, "handler", "");
	srs->cid = fields_find(&srs->fields, &class, "cid.v", "");
	if (!srs->cid.found)
		srs->cid = fields_find(&srs->fields, &class, "context", "");
	return true;
}

static struct srs *find_srs(struct identities *identities)
{
	struct target *target = identities->snapshot->runtime.target;
	struct srs *srs = calloc(1, sizeof(*srs));

	if (!srs) {
		no_memory_note();
		return NULL;
	}
	srs->fields = (struct fields){ target, target_program(target),
				       &identities->strings };
	srs->clients.fields = &srs->fields;
	for (size_t i = 0;
	     srs->fields.module && i < COUNT_OF(coroutine_classes); i++)
		if (find_coroutine_class(srs, coroutine_classes[i]))
			break;
	target_check_files(target);
	return srs;
}

static void read_coroutine(struct identities *identities, uint64_t object,
			   struct identity *out)
{
	struct srs *srs = identities->srs;
	uint64_t slot =
		member_path_follow(srs->fields.target, &srs->handler, object);
	const struct dynamic_type *type = NULL;
	uint64_t handler = 0;

	out->arg_class = out->arg_class ?: srs->class;
	if (slot && target_read_word(srs->fields.target, slot, &handler))
		type = dynamic_type_at(&identities->types, handler);
	if (type) {
		out->handler_class = fields_keep(&srs->fields, type->name);
		out->handler = handler + type->to_top;
	}
	clients_identify(&srs->clients, out);
}

static bool is_srs_coroutine(struct identities *identities,
			     const struct coro *coro)
{
	if (!identities->srs)
		identities->srs = find_srs(identities);
	return coro->kind == CORO_USER && identities->srs &&
	       identities->srs->class && coro->start == identities->srs->start;
}

struct identity identities_get_label(struct identities *identities,
				     const struct coro *coro)
{
	if (!is_srs_coroutine(identities, coro))
		return (struct identity){ 0 };

	struct srs *srs = identities->srs;

	return (struct identity){
		.name = fields_string(&srs->fields, &srs->name, coro->arg),
		.cid = fields_cid(&srs->fields, &srs->cid, coro->arg),
	};
}

struct identity identities_get(struct identities *identities,
			       const struct coro *coro)
{
	struct identity identity = identities_get_label(identities, coro);

	identities->types.target = identities->snapshot->runtime.target;
	if (coro->kind != CORO_USER)
		return identity;

	const struct dynamic_type *type =
		dynamic_type_at(&identities->types, coro->arg);

	identity.arg_class = type ? type->name : NULL;
	identity.arg_object = type ? coro->arg + type->to_top : 0;
	if (is_srs_coroutine(identities, coro))
		read_coroutine(identities, coro->arg, &identity);
	return identity;
}

static int by_cid(const void *left, const void *right)
{
	return strcmp(((const struct identity *)left)->cid,
		      ((const struct identity *)right)->cid);
}

void srs_list_lone_clients(struct identities *identities, identity_list *out)
{
	struct map cids = { 0 };

	array_each (coro, &identities->snapshot->coros) {
		struct identity who = identities_get_label(identities, coro);

		if (!identities_are_of_srs(identities))
			return;
		if (who.cid && !string_is_any(who.name, "edge-igs", "edge-fwr"))
			no_memory_unless(
				map_put(&cids, (uintptr_t)who.cid, coro));
	}
	if (identities->srs)
		clients_list_others(&identities->srs->clients, &cids, out);
	array_sort(out, by_cid);
	map_fini(&cids, NULL);
}

uint64_t srs_handler_size(struct identities *identities,
			  const struct identity *who)
{
	Dwarf_Die class;

	return who->handler_class &&
			       type_find_class(identities->srs->fields.module,
					       who->handler_class, &class)
		       ? MAX(dwarf_bytesize(&class), 0)
		       : 0;
}
