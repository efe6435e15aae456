/* The files and sockets that a live process has open. A core has no list. */
#pragma once

#include "inferior/target.h"

enum { ENDPOINT_MAX = 56 };

struct socket_info {
	const char *protocol; /* tcp or udp */
	const char *state;    /* as netstat has it; NULL for udp */
	char local[ENDPOINT_MAX];
	char peer[ENDPOINT_MAX]; /* empty if not connected */
	uint32_t send_queue, receive_queue;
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
	struct map sockets; /* by inode */
};

void descriptors_fini(struct descriptors *descriptors);

/* Describe FD. False if that is not possible, as for a core. */
bool descriptors_get(struct descriptors *descriptors, int fd,
		     struct descriptor *out);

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
