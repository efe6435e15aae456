#include "srs/clients.h"

#include "base/interrupt.h"
#include "debuginfo/types.h"

#include <dwarf.h>
#include <stdio.h>

enum { CLIENTS_MAX = 1 << 22 };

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
	{ "SrsRtcTcpConn", "ip", "port", NULL, NULL, NULL },
	/* SRS itself is the client of these. */
	{ "SrsEdgeIngester", NULL, NULL, "req", NULL, "pull" },
	{ "SrsEdgeForwarder", NULL, NULL, "req", NULL, "forward" },
	{ "SrsForwarder", NULL, NULL, "req", NULL, "forward" },
};

/* The pointer to the SrsStatistic, which lists every player and publisher. */
static const char *const statistic_symbols[] = { "_ZN12SrsStatistic9_instanceE",
						 "_srs_stat" };

void clients_fini(struct clients *clients)
{
	map_fini(&clients->paths_by_class, free);
	map_fini(&clients->by_cid, free);
}

void clients_forget(struct clients *clients)
{
	map_fini(&clients->by_cid, free);
	clients->has_list = false;
}

/* By its enumerator, such as SrsRtmpConnFMLEPublish or SrsFlvPlay. */
static const char *read_role(const struct fields *fields,
			     const struct member_path *path, uint64_t object)
{
	uint64_t value = fields_number(fields, path, object);
	Dwarf_Die type = path->type;

	for (Dwarf_Die die = { 0 }; value && die_next_child(&type, &die);) {
		const char *name = dwarf_diename(&die) ?: "";
		Dwarf_Word number;

		if (die_number(&die, DW_AT_const_value, &number) &&
		    number == value)
			return strstr(name, "Publish") ? "publish"
			       : strstr(name, "Play")  ? "play"
						       : NULL;
	}
	return NULL;
}

static struct client_paths find_client_paths(const struct fields *fields,
					     Dwarf_Die *class,
					     const struct client_class *how)
{
	return (struct client_paths){
		.ip = fields_find(fields, class, how->ip, ""),
		.port = fields_find(fields, class, how->port, ""),
		.type = fields_find(fields, class, how->type, ""),
		.request_ip =
			fields_find(fields, class,
				    string_is_any(how->role, "pull", "forward")
					    ? NULL
					    : how->request,
				    ".ip"),
		.vhost = fields_find(fields, class, how->request, ".vhost"),
		.app = fields_find(fields, class, how->request, ".app"),
		.stream = fields_find(fields, class, how->request, ".stream"),
		.role = how->role,
	};
}

static const struct client_paths *paths_of(struct clients *clients,
					   const char *name)
{
	const struct fields *fields = clients->fields;
	struct client_paths *paths =
		map_get(&clients->paths_by_class, (uintptr_t)name);
	Dwarf_Die class;

	if (paths)
		return paths;
	paths = map_put_new(&clients->paths_by_class, (uintptr_t)name,
			    sizeof(*paths));
	if (!paths)
		return NULL;

	bool found = type_find_class(fields->module, name, &class);

	for (size_t i = 0; found && i < COUNT_OF(client_classes); i++)
		if (member_class_is(fields->module, &class,
				    client_classes[i].name)) {
			*paths = find_client_paths(fields, &class,
						   &client_classes[i]);
			break;
		}
	target_check_files(fields->target);
	return paths;
}

/* Fill in what OUT still lacks. */
static void read_client(const struct fields *fields,
			const struct client_paths *paths, uint64_t object,
			struct identity *out)
{
	if (!out->ip)
		out->ip = fields_string(fields, &paths->ip, object);
	if (!out->ip)
		out->ip = fields_string(fields, &paths->request_ip, object);
	if (!out->port)
		out->port = fields_number(fields, &paths->port, object);
	if (!out->role)
		out->role =
			read_role(fields, &paths->type, object) ?: paths->role;

	const char *stream =
		out->stream ? NULL
			    : fields_string(fields, &paths->stream, object);
	char url[2 * FIELDS_STRING_MAX];

	if (!stream)
		return;
	snprintf(url, sizeof(url), "%s/%s",
		 fields_string(fields, &paths->app, object) ?: "", stream);

	AUTO_FREE char *plain = srs_trim_stream(url);

	out->stream = fields_keep(fields, plain);
	out->vhost = fields_string(fields, &paths->vhost, object);
}

/* False means no memory. */
static bool add_client(struct clients *clients, const struct member_path *id,
		       uint64_t slot)
{
	uint64_t client;
	const char *cid =
		target_read_word(clients->fields->target, slot, &client)
			? fields_cid(clients->fields, id, client)
			: NULL;

	if (!cid || map_get(&clients->by_cid, (uintptr_t)cid))
		return true;

	uint64_t *kept =
		map_put_new(&clients->by_cid, (uintptr_t)cid, sizeof(*kept));

	if (kept)
		*kept = client;
	return kept;
}

/*
 * Walk the std::map at MAP. A node has its colour, its parent and two children,
 * then the id and a pointer to the client. Each must point back to its parent,
 * and no two children are one, so none is visited twice.
 */
static void add_clients(struct clients *clients, uint64_t map,
			const struct member_path *id)
{
	const struct fields *fields = clients->fields;
	uint64_t word = fields->target->arch->word_size;
	Dwarf_Die key = id->type;
	uint64_t key_size = (dwarf_bytesize(&key) + word - 1) / word * word;
	struct link {
		uint64_t parent, slot;
	};
	ARRAY(struct link) pending = { 0 };
	bool ok = array_add(&pending,
			    (struct link){ map + word, map + 2 * word });

	for (size_t seen = 0;
	     ok && pending.count && !interrupt_pending && seen < CLIENTS_MAX;
	     seen++) {
		struct link link = pending.items[--pending.count];
		uint64_t node;
		uint64_t parent;
		uint64_t left = 0;
		uint64_t right = 0;

		if (!target_read_word(fields->target, link.slot, &node) ||
		    !node ||
		    !target_read_word(fields->target, node + word, &parent) ||
		    parent != link.parent || node == map + word)
			continue;
		target_read_word(fields->target, node + 2 * word, &left);
		target_read_word(fields->target, node + 3 * word, &right);
		ok = add_client(clients, id, node + 4 * word + key_size) &&
		     array_add(&pending,
			       (struct link){ node, node + 2 * word }) &&
		     (left == right ||
		      array_add(&pending,
				(struct link){ node, node + 3 * word }));
	}
	if (!ok)
		no_memory_note();
	array_fini(&pending);
}

static void list_clients(struct clients *clients)
{
	const struct fields *fields = clients->fields;
	static const struct client_class listed = { .request = "req",
						    .type = "type" };
	Dwarf_Die statistic;
	Dwarf_Die client;
	struct symbol symbol;
	uint64_t object = 0;

	clients->has_list = true;
	for (size_t i = 0; !object && i < COUNT_OF(statistic_symbols); i++)
		if (module_symbol_named(fields->module, statistic_symbols[i],
					&symbol))
			target_read_word(fields->target, symbol.address,
					 &object);
	if (!object ||
	    !type_find_class(fields->module, "SrsStatistic", &statistic) ||
	    !type_find_class(fields->module, "SrsStatisticClient", &client))
		return;

	struct member_path map = fields_find(fields, &statistic, "clients", "");
	struct member_path id = fields_find(fields, &client, "id", "");

	clients->listed = find_client_paths(fields, &client, &listed);
	if (map.found && id.found)
		add_clients(clients,
			    member_path_follow(fields->target, &map, object),
			    &id);
}

static void list_once(struct clients *clients)
{
	if (clients->has_list)
		return;
	list_clients(clients);
	target_check_files(clients->fields->target);
}

void clients_list_others(struct clients *clients, const struct map *cids,
			 identity_list *out)
{
	list_once(clients);
	map_each (entry, &clients->by_cid) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		const char *cid = (const char *)(uintptr_t)entry->key;
		struct identity who = { "SrsStatisticClient",
					*(uint64_t *)entry->value, .cid = cid };

		if (map_get(cids, entry->key))
			continue;
		read_client(clients->fields, &clients->listed, who.arg_object,
			    &who);
		no_memory_unless(array_add(out, who));
	}
}

void clients_identify(struct clients *clients, struct identity *who)
{
	const struct client_paths *paths =
		who->handler_class ? paths_of(clients, who->handler_class)
				   : NULL;

	if (paths)
		read_client(clients->fields, paths, who->handler, who);

	/* A client's other coroutines, and one over HTTP, go by its id. */
	if (!who->cid || (who->stream && who->role))
		return;
	list_once(clients);

	const uint64_t *client = map_get(&clients->by_cid, (uintptr_t)who->cid);

	if (client)
		read_client(clients->fields, &clients->listed, *client, who);
}
