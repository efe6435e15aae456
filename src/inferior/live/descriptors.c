#include "inferior/live/descriptors.h"

#include "base/clock.h"
#include "inferior/live/process.h"
#include "inferior/live/process_facts.h"
#include "inferior/live/stop_time.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/xattr.h>

static const char *const states[] = {
	NULL,	      "ESTABLISHED", "SYN_SENT",  "SYN_RECV",
	"FIN_WAIT1",  "FIN_WAIT2",   "TIME_WAIT", "CLOSE",
	"CLOSE_WAIT", "LAST_ACK",    "LISTEN",	  "CLOSING",
};

void descriptors_fini(struct descriptors *descriptors)
{
	if (descriptors->has_directory)
		close_indirect(&descriptors->directory);
	map_fini(&descriptors->sockets, free);
	map_fini(&descriptors->ages, free);
	map_fini(&descriptors->listening, NULL);
}

static int open_file(const struct descriptors *descriptors, const char *name)
{
	const struct target *target = descriptors->target;

	return target && target->kind == TARGET_PROCESS
		       ? process_open_file(target->pid,
					   target->threads.items[0].tid, name)
		       : -1;
}

static FILE *open_stream(const struct descriptors *descriptors,
			 const char *name)
{
	int fd = open_file(descriptors, name);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (!file)
		close_indirect(&fd);
	return file;
}

/* `0100007F:078F`: words in the machine's byte order, and a port. */
static void parse_endpoint(char **at, char out[ENDPOINT_MAX])
{
	struct in6_addr address = { 0 };
	char text[INET6_ADDRSTRLEN];
	size_t words = 0;

	*at += strspn(*at, " ");
	for (; words < 4 && strspn(*at, "0123456789ABCDEF") >= 8; *at += 8) {
		char digits[9] = { 0 };

		address.s6_addr32[words++] =
			strtoul(memcpy(digits, *at, 8), NULL, 16);
	}

	unsigned long port = strtoul(*at + (**at == ':'), at, 16);
	bool mapped = IN6_IS_ADDR_V4MAPPED(&address);
	bool v4 = words == 1 || mapped;

	inet_ntop(v4 ? AF_INET : AF_INET6, &address.s6_addr32[mapped ? 3 : 0],
		  text, sizeof(text));
	*out = '\0';
	if (port)
		snprintf(out, ENDPOINT_MAX, v4 ? "%s:%hu" : "[%s]:%hu", text,
			 (unsigned short)port);
}

/* Columns: number, both ends, state, queues, four others, and the inode. */
static uint64_t parse_socket(char *line, struct socket_info *out)
{
	char *at = strchr(line, ':');

	if (!at++)
		return 0;
	parse_endpoint(&at, out->local);
	parse_endpoint(&at, out->peer);

	unsigned long state = strtoul(at, &at, 16);

	if (string_is(out->protocol, "tcp") && state < COUNT_OF(states))
		out->state = states[state];
	out->send_queue = strtoul(at, &at, 16);
	out->receive_queue = strtoul(at + (*at == ':'), &at, 16);
	for (int skipped = 0; skipped < 4; skipped++) {
		at += strspn(at, " ");
		at += strcspn(at, " ");
	}
	return strtoull(at, NULL, 10);
}

static void read_table(struct descriptors *descriptors, const char *name,
		       const char *protocol)
{
	FILE *file = open_stream(descriptors, name);
	char line[512];

	while (file && fgets(line, sizeof(line), file)) {
		struct socket_info socket = { .protocol = protocol };
		uint64_t inode = parse_socket(line, &socket);

		if (string_is(socket.state, "LISTEN"))
			no_memory_unless(map_put(&descriptors->listening,
						 endpoint_port(socket.local),
						 descriptors));
		if (!inode || map_get(&descriptors->sockets, inode))
			continue;

		void *kept = map_put_new(&descriptors->sockets, inode,
					 sizeof(socket));

		if (kept)
			memcpy(kept, &socket, sizeof(socket));
	}
	if (file)
		fclose(file);
}

/* Read only FD's own table: even an empty one takes milliseconds. */
static void read_tables_for(struct descriptors *descriptors, int fd)
{
	static const struct {
		const char *kind, *file, *protocol;
	} tables[] = {
		{ "TCP", "net/tcp", "tcp" },
		{ "TCPv6", "net/tcp6", "tcp" },
		{ "UDP", "net/udp", "udp" },
		{ "UDPv6", "net/udp6", "udp" },
	};
	char path[64];
	char kind[32] = "";

	snprintf(path, sizeof(path), "/proc/%d/fd/%d",
		 descriptors->target->threads.items[0].tid, fd);
	getxattr(path, "system.sockprotoname", kind, sizeof(kind) - 1);
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		if (!(descriptors->tables_read >> i & 1) &&
		    (!*kind || string_is(kind, tables[i].kind))) {
			descriptors->tables_read |= 1U << i;
			read_table(descriptors, tables[i].file,
				   tables[i].protocol);
		}
}

/* The inode of a descriptor's PATH if it is a socket, or else 0. */
static uint64_t socket_inode(const char *path)
{
	static const char prefix[] = "socket:[";

	return string_starts(path, prefix)
		       ? strtoull(path + strlen(prefix), NULL, 10)
		       : 0;
}

static bool read_link(struct descriptors *descriptors, int fd,
		      struct descriptor *out)
{
	char name[16];

	if (!descriptors->has_directory)
		descriptors->directory = open_file(descriptors, "fd");
	descriptors->has_directory = true;
	if (descriptors->directory < 0 || fd < 0)
		return false;
	snprintf(name, sizeof(name), "%d", fd);

	ssize_t size = readlinkat(descriptors->directory, name, out->path,
				  sizeof(out->path) - 1);

	out->closed = size < 0 && errno == ENOENT;
	out->path[size < 0 ? 0 : size] = '\0';
	out->socket = NULL;
	return size >= 0 || out->closed;
}

bool descriptors_was_accepted(const struct descriptors *descriptors,
			      const struct socket_info *socket)
{
	return socket->is_accepted ||
	       map_get(&descriptors->listening, endpoint_port(socket->local));
}

static bool is_saved(const struct descriptors *descriptors)
{
	return descriptors->target && descriptors->target->saved_facts;
}

/* A core may be hostile, and an endpoint is printed as it is. */
static void copy_endpoint(const json_t *saved, const char *key,
			  char out[ENDPOINT_MAX])
{
	const char *text = saved_string(saved, key);

	snprintf(out, ENDPOINT_MAX, "%.*s",
		 (int)strspn(text, "0123456789abcdef.:[]"), text);
}

static const struct socket_info *load_socket(struct descriptors *descriptors,
					     int fd, const json_t *saved)
{
	struct socket_info *socket = map_get(&descriptors->sockets, fd);

	if (socket || !*saved_string(saved, "protocol") ||
	    !(socket = map_put_new(&descriptors->sockets, fd, sizeof(*socket))))
		return socket;
	*socket = (struct socket_info){
		.protocol = string_is(saved_string(saved, "protocol"), "tcp")
				    ? "tcp"
				    : "udp",
		.send_queue = saved_number(saved, "send_queue"),
		.receive_queue = saved_number(saved, "receive_queue"),
		.is_accepted = saved_number(saved, "accepted"),
	};
	for (size_t i = 0; i < COUNT_OF(states); i++)
		if (string_is(states[i], saved_string(saved, "state")))
			socket->state = states[i];
	copy_endpoint(saved, "local", socket->local);
	copy_endpoint(saved, "peer", socket->peer);
	return socket;
}

static bool load_descriptor(struct descriptors *descriptors, int fd,
			    struct descriptor *out)
{
	const json_t *saved =
		saved_item(descriptors->target, "descriptors", fd);

	out->closed = !saved;
	out->socket = load_socket(descriptors, fd, saved);
	snprintf(out->path, sizeof(out->path), "%s",
		 saved_string(saved, "path"));
	return fd >= 0;
}

bool descriptors_get(struct descriptors *descriptors, int fd,
		     struct descriptor *out)
{
	if (is_saved(descriptors))
		return load_descriptor(descriptors, fd, out);
	if (!read_link(descriptors, fd, out))
		return false;

	uint64_t inode = socket_inode(out->path);

	if (inode && !map_get(&descriptors->sockets, inode))
		read_tables_for(descriptors, fd);
	out->socket = map_get(&descriptors->sockets, inode);
	return true;
}

static void read_ages(struct descriptors *descriptors)
{
	const struct target *target = descriptors->target;
	int tid = target->threads.items[0].tid;
	struct stop_time stop;

	descriptors->has_ages = true;
	if (!stop_time_find(target, tid, &stop))
		return;
	descriptors->ages_lag_ms =
		(clock_now() / 1000 - stop.monotonic_us) / 1000;
	socket_ages_read(tid, &descriptors->ages);
}

bool descriptors_age(struct descriptors *descriptors, int fd,
		     struct socket_age *out)
{
	struct descriptor descriptor;

	if (is_saved(descriptors)) {
		const json_t *saved =
			saved_item(descriptors->target, "descriptors", fd);

		*out = (struct socket_age){ saved_number(saved, "received_ms"),
					    saved_number(saved, "sent_ms"),
					    saved_number(saved, "unanswered") };
		return json_object_get(saved, "sent_ms");
	}
	if (!read_link(descriptors, fd, &descriptor) ||
	    !socket_inode(descriptor.path))
		return false;
	if (!descriptors->has_ages)
		read_ages(descriptors);

	const struct socket_age *age =
		map_get(&descriptors->ages, socket_inode(descriptor.path));
	uint32_t lag = descriptors->ages_lag_ms;

	/* Data that came or went since the stop hides the time before it. */
	if (!age || MIN(age->received_ms, age->sent_ms) < lag)
		return false;
	*out = (struct socket_age){ age->received_ms - lag, age->sent_ms - lag,
				    age->is_unanswered };
	return true;
}

static bool visit_named(struct descriptors *descriptors, const char *name,
			descriptor_visit *visit, void *context)
{
	int fd = (int)strtol(name, NULL, 10);
	struct descriptor descriptor;

	return *name == '.' || !descriptors_get(descriptors, fd, &descriptor) ||
	       descriptor.closed || visit(context, fd, &descriptor);
}

bool descriptors_each(struct descriptors *descriptors, descriptor_visit *visit,
		      void *context)
{
	json_t *saved =
		is_saved(descriptors)
			? json_object_get(descriptors->target->saved_facts,
					  "descriptors")
			: NULL;
	int fd = open_file(descriptors, "fd");
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	bool ok = true;

	for (void *at = json_object_iter(saved); ok && at;
	     at = json_object_iter_next(saved, at))
		ok = visit_named(descriptors, json_object_iter_key(at), visit,
				 context);
	if (!listing) {
		close_indirect(&fd);
		return ok;
	}
	for (struct dirent *entry; ok && (entry = readdir(listing));)
		ok = visit_named(descriptors, entry->d_name, visit, context);
	closedir(listing);
	return ok;
}

/* The note has all the sets as one. */
static bool load_epoll(const struct target *target, struct map *set)
{
	const json_t *fds = json_object_get(target->saved_facts, "in_epoll");

	for (size_t i = 0; i < json_array_size(fds); i++)
		if (!map_put(set, json_integer_value(json_array_get(fds, i)),
			     set))
			return no_memory_note();
	return fds;
}

bool descriptors_in_epoll(const struct descriptors *descriptors, int fd,
			  struct map *set)
{
	char line[256];
	bool ok = true;

	if (is_saved(descriptors))
		return load_epoll(descriptors->target, set);
	snprintf(line, sizeof(line), "fdinfo/%d", fd);

	FILE *file = open_stream(descriptors, line);

	while (ok && file && fgets(line, sizeof(line), file))
		if (string_starts(line, "tfd:"))
			ok = map_put(set,
				     strtoul(line + strlen("tfd:"), NULL, 10),
				     set);
	if (file)
		fclose(file);
	return no_memory_unless(ok) && file;
}

void descriptor_write(const struct descriptor *descriptor, struct text *out)
{
	const struct socket_info *socket = descriptor->socket;

	if (!socket) {
		text_add_printable(out, descriptor->closed ? "closed"
							   : descriptor->path);
		return;
	}
	text_printf(out, "%s %s", socket->protocol, socket->local);
	if (*socket->peer)
		text_printf(out, " to %s", socket->peer);
	if (socket->state)
		text_printf(out, " %s", socket->state);
}
