#include "perf/collector/perf_fds.h"

#include "perf/collector/system.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

void perf_fds_drop_to(struct perf_fds *fds, size_t count)
{
	int cause = errno;

	while (fds->count > count)
		close(fds->list[--fds->count].fd);
	errno = cause;
}

void perf_fds_unmap(struct perf_fds *fds)
{
	while (fds->buffer_count)
		ring_buffer_fini(&fds->buffers[--fds->buffer_count]);
}

void perf_fds_close(struct perf_fds *fds)
{
	perf_fds_unmap(fds);
	perf_fds_drop_to(fds, 0);
	system_unmap(fds->list, fds->capacity * sizeof(*fds->list));
	system_unmap(fds->groups, fds->group_capacity * sizeof(*fds->groups));
	fds->list = NULL;
	fds->groups = NULL;
}

void perf_fds_set_enabled(struct perf_fds *fds, enum perf_fd_role role,
			  bool paused, bool on)
{
	perf_fds_each (perf_fd, fds)
		if (perf_fd->role == role && perf_fd->leads &&
		    perf_fd->paused_for_group == paused)
			ioctl(perf_fd->fd,
			      on ? PERF_EVENT_IOC_ENABLE
				 : PERF_EVENT_IOC_DISABLE,
			      0);
}

static void read_group(struct switch_group *group)
{
	uint64_t words[3 + 1 + SWITCH_GROUP_MEMBERS_MAX + 1];
	const struct group_reading *reading = (const void *)words;
	size_t size = (1 + group->member_count) * sizeof(*words);

	if (read(group->fd, words, sizeof(words)) !=
	    (ssize_t)(sizeof(*reading) + size + sizeof(*words)))
		return;
	switch_group_check_times(group, reading);
	group->enabled_ns = reading->enabled_ns;
	group->running_ns = reading->running_ns;
	memcpy(group->read, reading->values, size);
}

void perf_fds_read(struct perf_fds *fds)
{
	perf_fds_each (perf_fd, fds) {
		uint64_t words[3];

		if (perf_fd->role != ROLE_EVENT ||
		    read(perf_fd->fd, words, sizeof(words)) != sizeof(words))
			continue;
		perf_fd->count = words[0];
		perf_fd->enabled_ns = words[1];
		perf_fd->running_ns = words[2];
	}
	for (size_t i = 0; i < fds->group_count; i++)
		read_group(&fds->groups[i]);
}

const struct perf_fd *perf_fds_find(const struct perf_fds *fds, uint64_t id)
{
	const struct perf_fd *perf_fd =
		array_search_floor(fds->list, fds->count, sizeof(*perf_fd), id);

	return perf_fd && perf_fd->id == id ? perf_fd : NULL;
}

struct switch_group *perf_fds_group_of(struct perf_fds *fds, int tid)
{
	for (size_t i = 0; i < fds->group_count; i++)
		if (fds->groups[i].tid == tid)
			return &fds->groups[i];
	return NULL;
}
