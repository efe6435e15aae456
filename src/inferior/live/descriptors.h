/* The files and sockets of a process. Of cores, only st_export's have them. */
#pragma once

#include "inferior/live/socket_ages.h"
#include "inferior/target.h"

enum { ENDPOINT_MAX = 56 };

struct socket_info {
	const char *protocol; /* tcp or udp */
	const char *state;    /* as netstat has it; NULL for udp */
	char local[ENDPOINT_MAX];
	char peer[ENDPOINT_MAX]; /* empty if not connected */
	uint32_t send_queue, receive_queue;
	bool is_accepted; /* only in a core; see descriptors_was_accepted */
};

struct descriptor {
	bool closed;
	const struct socket_info *socket; /* NULL unless it is TCP or UDP */
	char path[256];
};

/* Start with a zeroed one, and set TARGET. Each part is read on first use. */
struct descriptors {
	const struct target *target;
	bool has_directory;
	unsigned tables_read; /* a bit for each socket table in /proc */
	int directory;
	struct map sockets, ages; /* by inode */
	struct map listening;	  /* the ports, of any process */
	bool has_ages;
	uint32_t ages_lag_ms; /* from the stop to their reading */
};

void descriptors_fini(struct descriptors *descriptors);

/* Describe FD. False if that is not possible. */
bool descriptors_get(struct descriptors *descriptors, int fd,
		     struct descriptor *out);

/* When the TCP socket FD last carried data, as of the stop. */
bool descriptors_age(struct descriptors *descriptors, int fd,
		     struct socket_age *out);

/* Visit each open descriptor that can be listed. False if VISIT fails. */
typedef bool descriptor_visit(void *context, int fd,
			      const struct descriptor *descriptor);
bool descriptors_each(struct descriptors *descriptors, descriptor_visit *visit,
		      void *context);

/* Add the descriptors of the epoll set FD to SET, as keys. False if unknown. */
bool descriptors_in_epoll(const struct descriptors *descriptors, int fd,
			  struct map *set);

/* `tcp 10.0.0.1:1935 to 10.0.0.2:4000 ESTABLISHED`, a path, or `closed`. */
void descriptor_write(const struct descriptor *descriptor, struct text *out);

/* Whether SOCKET has the port of a listener, and so is not an outgoing one. */
bool descriptors_was_accepted(const struct descriptors *descriptors,
			      const struct socket_info *socket);

static inline unsigned endpoint_port(const char *endpoint)
{
	return strtoul((strrchr(endpoint, ':') ?: ":") + 1, NULL, 10);
}

static inline bool descriptor_is_listener(const struct descriptor *descriptor)
{
	return descriptor->socket &&
	       string_is(descriptor->socket->state, "LISTEN");
}

static inline bool descriptor_is_epoll(const struct descriptor *descriptor)
{
	return string_is(descriptor->path, "anon_inode:[eventpoll]");
}
