#include "inferior/live/socket_ages.h"

#include "base/util.h"
#include "base/worker.h"
#include "inferior/live/process.h"
#include "inferior/live/tasks.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/socket.h>

/* From linux/sock_diag.h, and linux/inet_diag.h since Linux 3.3. */
enum { DIAG_BY_FAMILY = 20 };

struct query {
	struct nlmsghdr header;
	uint8_t family, protocol, extensions, padding;
	uint32_t states;
	struct inet_diag_sockid id;
};

struct job {
	int tid;
	struct map *ages;
};

/* Since Linux 4.6, tcp_info has these counts of segments with data. */
static bool has_only_sent(const struct rtattr *info)
{
	enum { SEGMENTS_IN_AT = 152 };
	const uint32_t *segments =
		(const void *)((const char *)RTA_DATA(info) + SEGMENTS_IN_AT);

	return RTA_PAYLOAD(info) >= SEGMENTS_IN_AT + 2 * sizeof(*segments) &&
	       !segments[0] && segments[1];
}

static void add_socket(const struct nlmsghdr *message, struct map *ages)
{
	const struct inet_diag_msg *socket = NLMSG_DATA(message);
	int left = (int)NLMSG_PAYLOAD(message, sizeof(*socket));

	for (const struct rtattr *at = (const void *)(socket + 1);
	     RTA_OK(at, left); at = RTA_NEXT(at, left)) {
		const struct tcp_info *info = RTA_DATA(at);
		struct socket_age *age;

		if (at->rta_type == INET_DIAG_INFO &&
		    RTA_PAYLOAD(at) >=
			    offsetof(struct tcp_info, tcpi_last_ack_recv) &&
		    !map_get(ages, socket->idiag_inode) &&
		    (age = map_put_new(ages, socket->idiag_inode,
				       sizeof(*age))))
			*age = (struct socket_age){
				info->tcpi_last_data_recv,
				info->tcpi_last_data_sent,
				info->tcpi_last_data_sent <
						info->tcpi_last_data_recv ||
					has_only_sent(at)
			};
	}
}

static void read_family(uint8_t family, struct map *ages)
{
	AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC,
				   NETLINK_INET_DIAG);
	const struct query query = {
		.header = { .nlmsg_len = sizeof(query),
			    .nlmsg_type = DIAG_BY_FAMILY,
			    .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
		.family = family,
		.protocol = IPPROTO_TCP,
		.extensions = 1 << (INET_DIAG_INFO - 1),
		.states = 1 << TCP_ESTABLISHED | 1 << TCP_FIN_WAIT1 |
			  1 << TCP_FIN_WAIT2 | 1 << TCP_CLOSE_WAIT,
	};
	uint32_t room[8192];

	if (send(fd, &query, sizeof(query), 0) < 0)
		return;
	for (ssize_t left; (left = recv(fd, room, sizeof(room), 0)) > 0;)
		for (struct nlmsghdr *at = (void *)room;
		     NLMSG_OK(at, (size_t)MAX(left, 0));
		     at = NLMSG_NEXT(at, left)) {
			if (at->nlmsg_type != DIAG_BY_FAMILY)
				return;
			add_socket(at, ages);
		}
}

/* It has a thread of its own, since it may enter another namespace. */
static void *read_all(void *argument)
{
	const struct job *job = argument;
	AUTO_CLOSE int network =
		process_open_file(job->tid, job->tid, "ns/net");

	if (tasks_share_namespace(job->tid, "net") ||
	    setns(network, CLONE_NEWNET) == 0) {
		read_family(AF_INET, job->ages);
		read_family(AF_INET6, job->ages);
	}
	return NULL;
}

void socket_ages_read(int tid, struct map *ages)
{
	struct job job = { tid, ages };
	pthread_t thread;

	if (worker_start(&thread, read_all, &job, IGNORE_ERROR))
		pthread_join(thread, NULL);
}
