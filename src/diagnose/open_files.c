/* One listing of what the process has open, for all the checks. */
#include "diagnose/checks.h"

static bool note(void *context, int fd, const struct descriptor *descriptor)
{
	struct open_files *files = context;

	return array_add(&files->list,
			 (struct open_file){ fd, descriptor->socket }) &&
	       (!descriptor->socket ||
		map_put(&files->sockets, fd, (void *)descriptor->socket)) &&
	       (!descriptor_is_epoll(descriptor) ||
		array_add(&files->epolls, fd));
}

void open_files_read(struct open_files *files, struct descriptors *descriptors)
{
	no_memory_unless(descriptors_each(descriptors, note, files));
}

void open_files_fini(struct open_files *files)
{
	array_fini(&files->list);
	array_fini(&files->epolls);
	map_fini(&files->sockets, NULL);
}

bool checks_epoll_has(const struct checks *checks, int fd)
{
	struct map watched = { 0 };

	array_each (epoll, &checks->open_files.epolls)
		descriptors_in_epoll(checks->descriptors, *epoll, &watched);

	bool has = map_get(&watched, fd);

	map_fini(&watched, NULL);
	return has;
}
