/*
 * All that we know of SRS, versions 3 to 7: the names of a few classes and of
 * their members. Their places come from the DWARF.
 */
#include "srs/persona.h"

#include "debuginfo/types.h"
#include "target/member_path.h"

#include <dwarf.h>

enum {
	STRING_MAX = 512,
	CLIENTS_MAX = 1 << 22,
};

/* Their static `pfn` starts every coroutine, with the object as argument. */
static const char *const coroutine_classes[] = { "SrsFastCoroutine",
						 "SrsSTCoroutine" };

/* The handlers that serve a client, and where they keep what it is. */
static const struct client_class {
	const char *name;
	const char *ip, *port, *request, *type, *role;
} client_classes[] = {
	{ "SrsRtmpConn", "ip", "port", "info.req", "info.type", NULL },
	{ "SrsHttpConn", "ip", "port", NULL, NULL, NULL },
	{ "SrsConnection", "ip", NULL, NULL, NULL, NULL },
	{ "SrsHttpRecvThread", "conn.ip", NULL, NULL, NULL, NULL },
	{ "SrsMpegtsSrtConn", "ip", "port", "req", NULL, NULL },
	{ "SrsRtcPlayStream", NULL, NULL, "req", NULL, "play" },
};

/* The pointer to the SrsStatistic, which lists every player and publisher. */
static const char *const statistic_symbols[] = { "_ZN12SrsStatistic9_instanceE",
						 "_srs_stat" };

bool personas_aborts_on_request(const char *name)
{
	return string_is(name, "SrsServer::on_signal") ||
	       string_is(name, "SrsSignalManager::cycle");
}

char *personas_trim_stream(const char *text)
{
	static const char *const suffixes[] = { ".flv", ".m3u8", ".ts", ".mp3",
						".aac" };
	const char *host = strstr(text, "://");

	if (host)
		text = host + 3 + strcspn(host + 3, "/");
	text += strspn(text, "/");

	size_t size = strcspn(text, "?");

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		size_t tail = strlen(suffixes[i]);

		if (size > tail &&
		    string_starts(text + size - tail, suffixes[i]))
			return strndup(text, size - tail);
	}
	return strndup(text, size);
}

/* How to read a client from one class of object. */
struct client_paths {
	struct member_path ip, port, type;
	struct member_path request_ip, vhost, app, stream;
	const char *role;
};

struct srs {
	struct target *target;
	const struct module *module; /* NULL if this is not SRS */
	struct map *strings;
	const char *class;
	uint64_t start;
	struct member_path name, handler, cid;

	struct map paths_by_class;
	bool has_clients;
	struct client_paths listed;
	struct map clients; /* by their pooled cid */
};

bool personas_are_of_srs(const struct personas *personas)
{
	return !personas->srs || personas->srs->class;
}

void personas_fini(struct personas *personas)
{
	if (personas->srs) {
		map_fini(&personas->srs->paths_by_class, free);
		map_fini(&personas->srs->clients, free);
	}
	free(personas->srs);
	pool_fini(&personas->strings);
	dynamic_types_fini(&personas->types);
}

static uint64_t read_number(const struct srs *srs,
			    const struct member_path *path, uint64_t object)
{
	uint64_t address = member_path_follow(srs->target, path, object);
	Dwarf_Die type = path->type;
	int size = address ? dwarf_bytesize(&type) : 0;
	uint64_t value = 0;

	if (size > 0 && size <= (int)sizeof(value))
		target_read_uint(srs->target, address, size, &value);
	return value;
}

/* In both of libstdc++'s ABIs, a string begins with a pointer to its text. */
static const char *read_string(const struct srs *srs,
			       const struct member_path *path, uint64_t object)
{
	uint64_t address = member_path_follow(srs->target, path, object);
	char text[STRING_MAX];

	if (!address || !target_read_word(srs->target, address, &address) ||
	    !target_read_string(srs->target, address, text, sizeof(text)) ||
	    !*text)
		return NULL;
	return pool_string(srs->strings, text);
}

/* It is a number in SRS 3. */
static const char *read_cid(const struct srs *srs,
			    const struct member_path *path, uint64_t object)
{
	Dwarf_Die type = path->type;
	AUTO_TEXT struct text digits = { 0 };

	if (!path->found || dwarf_tag(&type) != DW_TAG_base_type)
		return read_string(srs, path, object);
	text_add_decimal(&digits, read_number(srs, path, object));
	return string_is(digits.data, "0")
		       ? NULL
		       : pool_string(srs->strings, digits.data);
}

/* By its enumerator, such as SrsRtmpConnFMLEPublish or SrsFlvPlay. */
static const char *read_role(const struct srs *srs,
			     const struct member_path *path, uint64_t object)
{
	uint64_t value = read_number(srs, path, object);
	Dwarf_Die type = path->type;

	for (Dwarf_Die die = { 0 }; value && die_next_child(&type, &die);) {
		const char *name = dwarf_diename(&die) ?: "";
		Dwarf_Attribute constant;
		Dwarf_Word number;

		if (dwarf_formudata(
			    dwarf_attr(&die, DW_AT_const_value, &constant),
			    &number) == 0 &&
		    number == value)
			return strstr(name, "Publish") ? "publish"
			       : strstr(name, "Play")  ? "play"
						       : NULL;
	}
	return NULL;
}

/* FIRST may be NULL, and then so is the path. */
static struct member_path find_path(const struct srs *srs, Dwarf_Die *class,
				    const char *first, const char *rest)
{
	AUTO_TEXT struct text names = { 0 };

	if (!first)
		return (struct member_path){ 0 };
	text_printf(&names, "%s%s", first, rest);
	return member_path_find(srs->module, class, text_string(&names));
}

static struct client_paths find_client_paths(const struct srs *srs,
					     Dwarf_Die *class,
					     const struct client_class *how)
{
	return (struct client_paths){
		.ip = find_path(srs, class, how->ip, ""),
		.port = find_path(srs, class, how->port, ""),
		.type = find_path(srs, class, how->type, ""),
		.request_ip = find_path(srs, class, how->request, ".ip"),
		.vhost = find_path(srs, class, how->request, ".vhost"),
		.app = find_path(srs, class, how->request, ".app"),
		.stream = find_path(srs, class, how->request, ".stream"),
		.role = how->role,
	};
}

static const struct client_paths *paths_of(struct srs *srs, const char *name)
{
	struct client_paths *paths =
		map_get(&srs->paths_by_class, (uintptr_t)name);
	Dwarf_Die class;

	if (paths)
		return paths;
	paths = calloc(1, sizeof(*paths));
	if (!paths || !map_put(&srs->paths_by_class, (uintptr_t)name, paths)) {
		free(paths);
		return NULL;
	}
	if (!type_find_class(srs->module, name, &class))
		return paths;
	for (size_t i = 0; i < COUNT_OF(client_classes); i++)
		if (member_class_is(srs->module, &class,
				    client_classes[i].name)) {
			*paths = find_client_paths(srs, &class,
						   &client_classes[i]);
			break;
		}
	return paths;
}

/* Fill in what OUT still lacks. */
static void read_client(const struct srs *srs, const struct client_paths *paths,
			uint64_t object, struct persona *out)
{
	out->ip = out->ip ?: read_string(srs, &paths->ip, object)
				     ?: read_string(srs, &paths->request_ip, object);
	out->port = out->port ?: read_number(srs, &paths->port, object);
	out->role = out->role ?: read_role(srs, &paths->type, object) ?: paths->role;

	const char *stream =
		out->stream ? NULL : read_string(srs, &paths->stream, object);
	AUTO_TEXT struct text url = { 0 };

	if (!stream)
		return;
	text_printf(&url, "%s/%s", read_string(srs, &paths->app, object) ?: "",
		    stream);

	AUTO_FREE char *plain = personas_trim_stream(text_string(&url));

	out->stream = pool_string(srs->strings, plain);
	out->vhost = read_string(srs, &paths->vhost, object);
}

static void add_client(struct srs *srs, const struct member_path *id,
		       uint64_t slot)
{
	uint64_t *client = malloc(sizeof(*client));
	const char *cid = client && target_read_word(srs->target, slot, client)
				  ? read_cid(srs, id, *client)
				  : NULL;

	if (!cid || map_get(&srs->clients, (uintptr_t)cid) ||
	    !map_put(&srs->clients, (uintptr_t)cid, client))
		free(client);
}

/*
 * Walk the std::map at MAP. A node has its colour, its parent and two children,
 * then the id and a pointer to the client. Each must point back to its parent.
 */
static void add_clients(struct srs *srs, uint64_t map,
			const struct member_path *id)
{
	uint64_t word = srs->target->arch->word_size;
	Dwarf_Die key = id->type;
	uint64_t key_size = (dwarf_bytesize(&key) + word - 1) / word * word;
	struct link {
		uint64_t parent, slot;
	};
	ARRAY(struct link) pending = { 0 };
	bool ok = array_add(&pending,
			    (struct link){ map + word, map + 2 * word });

	for (size_t seen = 0; ok && pending.count && seen < CLIENTS_MAX;
	     seen++) {
		struct link link = pending.items[--pending.count];
		uint64_t node;
		uint64_t parent;

		if (!target_read_word(srs->target, link.slot, &node) || !node ||
		    !target_read_word(srs->target, node + word, &parent) ||
		    parent != link.parent)
			continue;
		add_client(srs, id, node + 4 * word + key_size);
		ok = array_add(&pending,
			       (struct link){ node, node + 2 * word }) &&
		     array_add(&pending,
			       (struct link){ node, node + 3 * word });
	}
	array_fini(&pending);
}

static void list_clients(struct srs *srs)
{
	static const struct client_class listed = { .request = "req",
						    .type = "type" };
	Dwarf_Die statistic;
	Dwarf_Die client;
	struct symbol symbol;
	uint64_t object = 0;

	srs->has_clients = true;
	for (size_t i = 0; !object && i < COUNT_OF(statistic_symbols); i++)
		if (module_symbol_named(srs->module, statistic_symbols[i],
					&symbol))
			target_read_word(srs->target, symbol.address, &object);
	if (!object ||
	    !type_find_class(srs->module, "SrsStatistic", &statistic) ||
	    !type_find_class(srs->module, "SrsStatisticClient", &client))
		return;

	struct member_path map = find_path(srs, &statistic, "clients", "");
	struct member_path id = find_path(srs, &client, "id", "");

	srs->listed = find_client_paths(srs, &client, &listed);
	if (map.found && id.found)
		add_clients(srs, member_path_follow(srs->target, &map, object),
			    &id);
}

static bool find_coroutine_class(struct srs *srs, const char *name)
{
	AUTO_TEXT struct text start = { 0 };
	struct symbol symbol;
	Dwarf_Die class;

	text_printf(&start, "_ZN%zu%s3pfnEPv", strlen(name), name);
	if (!module_symbol_named(srs->module, text_string(&start), &symbol))
		return false;
	srs->class = name;
	srs->start = symbol.address & ~srs->target->not_code;
	if (!type_find_class(srs->module, name, &class)) {
		caveats_warn(srs->target->caveats,
			     "SRS has no debug information here, so its "
			     "coroutines lack their names, ids and clients");
		return true;
	}
	srs->name = find_path(srs, &class, "name", "");
	srs->handler = find_path(srs, &class, "handler", "");
	srs->cid = find_path(srs, &class, "cid.v", "");
	if (!srs->cid.found)
		srs->cid = find_path(srs, &class, "context", "");
	return true;
}

static struct srs *find_srs(struct personas *personas)
{
	struct target *target = personas->snapshot->runtime.target;
	struct srs *srs = calloc(1, sizeof(*srs));

	if (!srs)
		return NULL;
	srs->target = target;
	srs->module = target_program(target);
	srs->strings = &personas->strings;
	for (size_t i = 0; srs->module && i < COUNT_OF(coroutine_classes); i++)
		if (find_coroutine_class(srs, coroutine_classes[i]))
			break;
	return srs;
}

static void read_coroutine(struct personas *personas, uint64_t object,
			   struct persona *out)
{
	struct srs *srs = personas->srs;
	uint64_t slot = member_path_follow(srs->target, &srs->handler, object);
	const struct dynamic_type *type = NULL;
	const struct client_paths *paths = NULL;
	uint64_t handler = 0;

	out->arg_class = out->arg_class ?: srs->class;
	out->name = read_string(srs, &srs->name, object);
	out->cid = read_cid(srs, &srs->cid, object);
	if (slot && target_read_word(srs->target, slot, &handler))
		type = dynamic_type_at(&personas->types, handler);
	if (type) {
		out->handler_class = pool_string(srs->strings, type->name);
		out->handler = handler + type->to_top;
	}
	if (out->handler_class && (paths = paths_of(srs, out->handler_class)))
		read_client(srs, paths, out->handler, out);

	/* A client's other coroutines, and its stream over HTTP, go by its id.
	 */
	if (!out->cid || out->stream)
		return;
	if (!srs->has_clients)
		list_clients(srs);

	const uint64_t *client = map_get(&srs->clients, (uintptr_t)out->cid);

	if (client)
		read_client(srs, &srs->listed, *client, out);
}

struct persona personas_get(struct personas *personas, const struct coro *coro)
{
	struct persona persona = { 0 };

	personas->types.target = personas->snapshot->runtime.target;
	if (!personas->srs)
		personas->srs = find_srs(personas);

	if (coro->kind != CORO_USER || !personas->srs)
		return persona;

	const struct dynamic_type *type =
		dynamic_type_at(&personas->types, coro->arg);

	persona.arg_class = type ? type->name : NULL;
	persona.arg_object = type ? coro->arg + type->to_top : 0;
	if (personas->srs->class && coro->start == personas->srs->start)
		read_coroutine(personas, coro->arg, &persona);
	return persona;
}
