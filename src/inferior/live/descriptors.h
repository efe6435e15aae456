/* What the descriptors of a live process stand for. A core does not say. */
#pragma once

#include "base/text.h"
#include "inferior/target.h"

enum {
	ENDPOINT_MAX = 56
};

struct socket_info {
	const char *protocol; /* tcp or udp */
	const char *state;    /* as netstat has it; NULL for udp */
	char local[ENDPOINT_MAX];
	char peer[ENDPOINT_MAX]; /* it may be empty */
	uint32_t send_queue, receive_queue;
};

struct descriptor {
	bool closed;
	const struct socket_info *socket; /* NULL unless it is one of those */
	char path[256];
};

/* A zeroed one, given its target, is empty. Each part is read on first use. */
struct descriptors {
	const struct target *target;
	bool has_directory;
	unsigned tables_read; /* a bit for each of the kernel's tables of
				 sockets */
	int directory;
	struct map sockets; /* by inode */
};

void descriptors_fini(struct descriptors *descriptors);

/* False where it cannot be known. */
bool descriptors_get(struct descriptors *descriptors, int fd,
		     struct descriptor *out);

/* Visit every one that is open. It stops where VISIT returns false. */
typedef bool descriptor_visit(void *context, int fd,
			      const struct descriptor *descriptor);
bool descriptors_each(struct descriptors *descriptors, descriptor_visit *visit,
		      void *context);

/* Add to SET, as keys, the descriptors in the epoll set FD. False if unknown.
 */
bool descriptors_in_epoll(const struct descriptors *descriptors, int fd,
			  struct map *set);

/* `tcp 10.0.0.1:1935 to 10.0.0.2:4000 ESTABLISHED`, a path, or `closed`. */
void descriptor_write(const struct descriptor *descriptor, struct text *out);
