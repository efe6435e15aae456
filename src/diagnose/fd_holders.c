#include "diagnose/fd_holders.h"

enum { FRAMES_SEARCH_MAX = 2048, OBJECT_SEARCH_MAX = 256 };

static int handle_among(const struct runtime *runtime, uint64_t pointer,
			const struct map *fds)
{
	uint64_t fd;

	return runtime_read_fd_handle(runtime, pointer, &fd) && map_get(fds, fd)
		       ? (int)fd
		       : -1;
}

/* Pointers into CORO's own stack are many, and are no handles. */
static int search(const struct runtime *runtime, const struct coro *coro,
		  uint64_t start, uint64_t end, const struct map *fds)
{
	struct target *target = runtime->target;
	uint64_t word;
	int fd = -1;

	for (uint64_t at = start;
	     fd < 0 && at < end && target_read_word(target, at, &word);
	     at += target->arch->word_size)
		if (coro->address - word > coro->stack_size)
			fd = handle_among(runtime, word, fds);
	return fd;
}

int fd_holder_find(struct checks *checks, const struct coro *coro,
		   const struct map *fds)
{
	const struct runtime *runtime = &checks->snapshot->runtime;
	uint64_t base = coro_frames_base(coro);

	snapshot_each_polled (polled, checks->snapshot, coro)
		if (map_get(fds, polled->fd))
			return polled->fd;
	if (coro->state == CORO_IO_WAIT || coro->kind == CORO_IDLE)
		return -1;
	if (coro->kind == CORO_MAIN)
		return search(runtime, coro, coro->sp,
			      coro->sp + FRAMES_SEARCH_MAX / 4, fds);

	int fd = handle_among(runtime, coro->arg, fds);

	if (fd < 0)
		fd = search(runtime, coro,
			    MAX(coro->sp, base - FRAMES_SEARCH_MAX), base, fds);
	if (fd >= 0 || coro->state != CORO_ZOMBIE)
		return fd;

	/* A zombie's frames are gone, but its object is not. */
	struct identity who = identities_get(checks->identities, coro);
	uint64_t object = who.handler ?: who.arg_object ?: coro->arg;

	return search(runtime, coro, object,
		      object + (srs_handler_size(checks->identities, &who)
					?: OBJECT_SEARCH_MAX),
		      fds);
}
