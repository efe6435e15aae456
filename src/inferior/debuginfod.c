#include "inferior/debuginfod.h"

#include "base/interrupt.h"
#include "base/no_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

enum {
	/* Clients run in parallel, so a dead server costs only one timeout. */
	CLIENTS_MAX = 32,
	POLL_MS = 50,
	QUIET_MS = 1000,
};

/* A running debuginfod-find, which prints the path of its file. */
struct client {
	pid_t pid;
	int output;
};

void debuginfod_fini(struct downloads *downloads)
{
	array_each (download, &downloads->list)
		text_fini(&download->path);
	array_fini(&downloads->list);
}

bool debuginfod_is_on(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS") ?: "";

	return urls[strspn(urls, " ")];
}

static const struct download *find(const struct downloads *downloads,
				   const void *id, size_t size)
{
	char hex[BUILD_ID_TEXT_MAX];

	build_id_format(id, size, hex);
	array_each (download, &downloads->list)
		if (string_is(download->build_id, hex))
			return download;
	return NULL;
}

void debuginfod_want(struct downloads *downloads, const void *id, size_t size)
{
	struct download download = { 0 };

	build_id_format(id, size, download.build_id);
	if (size && !find(downloads, id, size))
		no_memory_unless(array_add(&downloads->list, download));
}

const char *debuginfod_path(const struct downloads *downloads, const void *id,
			    size_t size)
{
	const struct download *download = find(downloads, id, size);

	return download && download->path.length ? download->path.data : NULL;
}

/* Return 0 or an errno. Hide stderr, where it reports each missing file. */
static int start_client(struct download *download, struct client *out)
{
	char *arguments[] = { (char[]){ "debuginfod-find" },
			      (char[]){ "debuginfo" }, download->build_id,
			      NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return errno;
	posix_spawn_file_actions_init(&actions);

	int error = posix_spawn_file_actions_adddup2(&actions, ends[1],
						     STDOUT_FILENO)
			    ?: posix_spawn_file_actions_addopen(
				       &actions, STDERR_FILENO, "/dev/null",
				       O_WRONLY, 0)
			    ?: posix_spawnp(&out->pid, *arguments, &actions, NULL,
					    arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	out->output = ends[0];
	if (error)
		close(ends[0]);
	return error;
}

/* Read one line, unless Ctrl-C comes. *WAITED_MS sums over all clients. */
static void read_path(int fd, struct text *out, unsigned *waited_ms)
{
	struct pollfd ready = { .fd = fd, .events = POLLIN };
	char bytes[PATH_MAX];

	while (!interrupt_pending && out->length < PATH_MAX) {
		if (poll(&ready, 1, POLL_MS) > 0) {
			ssize_t size = read(fd, bytes, sizeof(bytes));

			if (size <= 0)
				return;
			text_add_bytes(out, bytes, size);
			if (bytes[size - 1] == '\n')
				return;
		} else if ((*waited_ms += POLL_MS) == QUIET_MS &&
			   isatty(STDERR_FILENO)) {
			fputs("Downloading debug information. To skip it, "
			      "unset DEBUGINFOD_URLS.\n",
			      stderr);
		}
	}
}

/* A client prints the path last, so after that it is safe to kill it. */
static void finish_client(struct client client, struct text *path,
			  unsigned *waited_ms)
{
	read_path(client.output, path, waited_ms);
	close(client.output);
	kill(client.pid, SIGKILL);
	while (waitpid(client.pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	if (path->length && !path->failed &&
	    path->data[path->length - 1] == '\n')
		path->data[--path->length] = '\0';
	else
		text_clear(path);
}

bool debuginfod_fetch(struct downloads *downloads, struct error *err)
{
	struct download *list = downloads->list.items;
	struct client clients[CLIENTS_MAX] = { 0 };
	unsigned waited_ms = 0;

	for (size_t started = 0, done = 0;; done++) {
		while (started < downloads->list.count &&
		       started - done < CLIENTS_MAX && !interrupt_pending &&
		       !downloads->client_error) {
			downloads->client_error =
				start_client(&list[started],
					     &clients[started % CLIENTS_MAX]);
			started += !downloads->client_error;
		}
		if (done == started)
			return interrupt_check(err);
		finish_client(clients[done % CLIENTS_MAX], &list[done].path,
			      &waited_ms);
	}
}
