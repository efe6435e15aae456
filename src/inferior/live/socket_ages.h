/* When each TCP socket last carried data, from the kernel's sock_diag. */
#pragma once

#include "base/map.h"

struct socket_age {
	uint32_t received_ms, sent_ms; /* how long ago */
	bool is_unanswered;	       /* the last data went out */
};

/*
 * Add to AGES, by inode, the connected sockets of the network namespace of
 * thread TID. Another namespace than ours needs CAP_SYS_ADMIN. Free the values.
 */
void socket_ages_read(int tid, struct map *ages);
