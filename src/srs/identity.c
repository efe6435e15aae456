/*
 * All that we know of SRS, versions 3 to 7, is in this directory: the names
 * of a few classes and of their members. Their places come from the DWARF.
 */
#include "srs/identity.h"

#include "debuginfo/types.h"
#include "srs/clients.h"

#include <stdio.h>

/* Their static `pfn` starts every coroutine, with the object as argument. */
static const char *const coroutine_classes[] = { "SrsFastCoroutine",
						 "SrsSTCoroutine" };

bool personas_aborts_on_request(const char *name)
{
	return string_is(name, "SrsServer::on_signal") ||
	       string_is(name, "SrsSignalManager::cycle");
}

struct srs {
	struct fields fields;
	struct clients clients;
	const char *class; /* of its coroutines; NULL if this is not SRS */
	uint64_t start;
	struct member_path name, handler, cid;
};

bool personas_are_of_srs(const struct personas *personas)
{
	return !personas->srs || personas->srs->class;
}

void personas_fini(struct personas *personas)
{
	if (personas->srs)
		clients_fini(&personas->srs->clients);
	free(personas->srs);
	pool_fini(&personas->strings);
	dynamic_types_fini(&personas->types);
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
	srs->start = symbol.address & ~srs->fields.target->not_code;
	if (!type_find_class(srs->fields.module, name, &class)) {
		caveats_warn(srs->fields.target->caveats,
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

static struct srs *find_srs(struct personas *personas)
{
	struct target *target = personas->snapshot->runtime.target;
	struct srs *srs = calloc(1, sizeof(*srs));

	if (!srs) {
		target_starve(target);
		return NULL;
	}
	srs->fields = (struct fields){ target, target_program(target),
				       &personas->strings };
	srs->clients.fields = &srs->fields;
	for (size_t i = 0;
	     srs->fields.module && i < COUNT_OF(coroutine_classes); i++)
		if (find_coroutine_class(srs, coroutine_classes[i]))
			break;
	target_check_files(target);
	return srs;
}

static void read_coroutine(struct personas *personas, uint64_t object,
			   struct persona *out)
{
	struct srs *srs = personas->srs;
	uint64_t slot =
		member_path_follow(srs->fields.target, &srs->handler, object);
	const struct dynamic_type *type = NULL;
	uint64_t handler = 0;

	out->arg_class = out->arg_class ?: srs->class;
	if (slot && target_read_word(srs->fields.target, slot, &handler))
		type = dynamic_type_at(&personas->types, handler);
	if (type) {
		out->handler_class = fields_keep(&srs->fields, type->name);
		out->handler = handler + type->to_top;
	}
	clients_identify(&srs->clients, out);
}

static bool is_srs_coroutine(struct personas *personas, const struct coro *coro)
{
	if (!personas->srs)
		personas->srs = find_srs(personas);
	return coro->kind == CORO_USER && personas->srs &&
	       personas->srs->class && coro->start == personas->srs->start;
}

struct persona personas_get_label(struct personas *personas,
				  const struct coro *coro)
{
	if (!is_srs_coroutine(personas, coro))
		return (struct persona){ 0 };

	struct srs *srs = personas->srs;

	return (struct persona){
		.name = fields_string(&srs->fields, &srs->name, coro->arg),
		.cid = fields_cid(&srs->fields, &srs->cid, coro->arg),
	};
}

struct persona personas_get(struct personas *personas, const struct coro *coro)
{
	struct persona persona = personas_get_label(personas, coro);

	personas->types.target = personas->snapshot->runtime.target;
	if (coro->kind != CORO_USER)
		return persona;

	const struct dynamic_type *type =
		dynamic_type_at(&personas->types, coro->arg);

	persona.arg_class = type ? type->name : NULL;
	persona.arg_object = type ? coro->arg + type->to_top : 0;
	if (is_srs_coroutine(personas, coro))
		read_coroutine(personas, coro->arg, &persona);
	return persona;
}
