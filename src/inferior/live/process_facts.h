/*
 * What only the system knows about a process. It is read from /proc, or from a
 * core in which st_export has kept it: see docs/formats.md.
 */
#pragma once

#include "inferior/target.h"

struct thread_facts {
	bool is_known;
	bool is_stopped; /* by a signal, and not by us or a debugger */
	bool is_frozen;
	bool is_blocked;  /* in a system call */
	char syscall[32]; /* its name, or empty */
	char path[256];	  /* of its file, or empty */
	int fd;		  /* or -1 */
	uint64_t first_argument;
	uint64_t cpu_ns, blocks; /* since it began */
};

struct process_limits {
	uint64_t descriptors, mappings; /* 0 if unknown */
};

/* In bytes. Zeroed if it is unknown. */
struct process_size {
	uint64_t resident, in_files, swapped;
};

/* Whether TARGET has any such facts. */
static inline bool target_has_facts(const struct target *target)
{
	return target->kind == TARGET_PROCESS || target->saved_facts;
}

struct thread_facts thread_facts_of(const struct target *target,
				    const struct os_thread *thread);
struct process_limits process_limits_of(const struct target *target);
struct process_size process_size_of(const struct target *target);

/* The soft limit with this LABEL in /proc/PID/limits; UINT64_MAX for none. */
uint64_t process_read_limit(const struct target *target, const char *label);

/*
 * Whether another process has the socket FD open too, or another thread waits
 * on it.
 */
bool process_shares_socket(const struct target *target, int fd,
			   const char *path);

/*
 * A saved number or string, or 0 or "" if OBJECT, which may be NULL, lacks it.
 */
uint64_t saved_number(const struct json_t *object, const char *key);
const char *saved_string(const struct json_t *object, const char *key);

/*
 * The saved object for NUMBER in the object LIST, such as "threads"; or NULL.
 */
const struct json_t *saved_item(const struct target *target, const char *list,
				int number);
