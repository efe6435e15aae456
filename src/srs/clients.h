/* Whom SRS is serving: by a coroutine's handler, or by its id. */
#pragma once

#include "srs/fields.h"
#include "srs/srs.h"

/* How to read a client from one class of object. */
struct client_paths {
	struct member_path ip, port, type;
	struct member_path request_ip, vhost, app, stream;
	const char *role;
};

/* A zeroed one, given its fields, is empty. */
struct clients {
	const struct fields *fields;
	struct map paths_by_class;

	/* Those that SRS lists, read on first use. */
	bool has_list;
	struct client_paths listed;
	struct map by_cid; /* which is pooled */
};

void clients_fini(struct clients *clients);

/* Read the list again at its next use. */
void clients_forget(struct clients *clients);

/* Fill in the client of WHO, whose handler and id are set if it has them. */
void clients_identify(struct clients *clients, struct identity *who);

/* Add to OUT the listed clients whose pooled ids are not in the set CIDS. */
void clients_list_others(struct clients *clients, const struct map *cids,
			 identity_list *out);
