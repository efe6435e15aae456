/*
 * Who a coroutine is, by the C++ objects that its argument leads to, and what
 * else the rest of the tree may ask about SRS. All that we know of SRS,
 * versions 3 to 7, is in this folder: the names of a few classes and of their
 * members. Their offsets come from the DWARF.
 */
#pragma once

#include "coro/snapshot.h"
#include "cxx/dynamic_type.h"

/* What is unknown is NULL or 0. */
struct identity {
	const char *arg_class;
	uint64_t arg_object; /* the complete object, if it has a vtable */

	/* Only in SRS. */
	const char *name;
	const char *cid; /* the id in its log lines */
	const char *handler_class;
	uint64_t handler; /* the complete object */
	const char *ip, *stream, *vhost, *role;
	unsigned port;
};

typedef ARRAY(struct identity) identity_list;

/* Zero it, and set SNAPSHOT. */
struct identities {
	struct snapshot *snapshot;
	struct dynamic_types types;
	struct map strings;
	struct srs *srs; /* made at the first use */
};

void identities_fini(struct identities *identities);

/* The process has run since the last lookup. This may free their strings. */
void identities_forget(struct identities *identities);

/* The strings of the result live as long as IDENTITIES. */
struct identity identities_get(struct identities *identities,
			       const struct coro *coro);

/* Get only the name and the cid, which costs less. */
struct identity identities_get_label(struct identities *identities,
				     const struct coro *coro);

/* False once a lookup has shown that the program is not SRS. */
bool identities_are_of_srs(const struct identities *identities);

/* Add to OUT the clients that have no coroutine. ARG_OBJECT is SRS's record. */
void srs_list_lone_clients(struct identities *identities, identity_list *out);

/* The size of WHO's handler, or 0. */
uint64_t srs_handler_size(struct identities *identities,
			  const struct identity *who);

/*
 * Add to OUT, printable, the error that ZOMBIE returned. False if it has none.
 */
bool srs_describe_error(struct identities *identities,
			const struct coro *zombie, struct text *out);

/*
 * Add `; SRS has 90 messages queued for it` to OUT, if CORO sends to a viewer.
 */
void srs_describe_queue(struct identities *identities, const struct coro *coro,
			struct text *out);

/* Turn a URL of RTMP, HTTP, SRT, WHIP or WHEP into `live/a`. Free it. */
char *srs_trim_stream(const char *text);

/* Whether FUNCTION is only a thin wrapper of the library's function CALLED. */
bool srs_is_wrapper(const char *function, const char *called);

/* Whether FUNCTION only reports a failed assertion for its caller. */
bool srs_is_assertion(const char *function);

/* Whether PLACE is in the layers of sockets and protocols, which all share. */
bool srs_is_plumbing(const struct source_place *place);

/* Whether FUNCTION aborts only because a signal has asked it to. */
bool srs_aborts_on_request(const char *function);

/* Whether the function with this SYMBOL waits for another server's answer. */
bool srs_calls_other_server(const char *symbol);

/* What a healthy SRS does with a coroutine that has exited. */
enum zombie_fate {
	ZOMBIE_UNEXPLAINED,
	ZOMBIE_KEPT,	    /* it has done its job, and stays with its owner */
	ZOMBIE_JOINED_SOON, /* its client has just left */
};

enum zombie_fate srs_zombie_fate(struct identities *identities,
				 const struct coro *zombie);
