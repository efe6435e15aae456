#include "perf/collector/perf_fds.h"

#include "perf/collector/system.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

void perf_fds_drop_to(struct perf_fds *probes, size_t count)
{
	int cause = errno;

	while (probes->count > count)
		close(probes->list[--probes->count].fd);
	errno = cause;
}

void perf_fds_unmap(struct perf_fds *probes)
{
	while (probes->ring_buffer_count)
		ring_buffer_fini(&probes->feeds[--probes->ring_buffer_count]);
}

void perf_fds_close(struct perf_fds *probes)
{
	perf_fds_unmap(probes);
	perf_fds_drop_to(probes, 0);
	system_unmap(probes->list, probes->capacity * sizeof(*probes->list));
	system_unmap(probes->watches,
		     probes->switch_group_capacity * sizeof(*probes->watches));
	probes->list = NULL;
	probes->watches = NULL;
}

void perf_fds_switch(struct perf_fds *probes, enum probe_role role, bool held,
		     bool on)
{
	perf_fds_each (probe, probes)
		if (probe->role == role && probe->leads && probe->held == held)
			ioctl(probe->fd,
			      on ? PERF_EVENT_IOC_ENABLE
				 : PERF_EVENT_IOC_DISABLE,
			      0);
}

static void read_watch(struct switch_group *watch)
{
	uint64_t words[3 + 1 + SWITCH_GROUP_MEMBERS_MAX + 1];
	const struct group_reading *reading = (const void *)words;
	size_t size = (1 + watch->member_count) * sizeof(*words);

	if (read(watch->fd, words, sizeof(words)) !=
	    (ssize_t)(sizeof(*reading) + size + sizeof(*words)))
		return;
	switch_group_check_times(watch, reading);
	watch->enabled_ns = reading->enabled_ns;
	watch->running_ns = reading->running_ns;
	memcpy(watch->read, reading->values, size);
}

void perf_fds_read(struct perf_fds *probes)
{
	perf_fds_each (probe, probes) {
		uint64_t words[3];

		if (probe->role != PROBE_EVENT ||
		    read(probe->fd, words, sizeof(words)) != sizeof(words))
			continue;
		probe->count = words[0];
		probe->enabled_ns = words[1];
		probe->running_ns = words[2];
	}
	for (size_t i = 0; i < probes->switch_group_count; i++)
		read_watch(&probes->watches[i]);
}

const struct probe *perf_fds_find(const struct perf_fds *probes, uint64_t id)
{
	const struct probe *probe = array_search_floor(
		probes->list, probes->count, sizeof(*probe), id);

	return probe && probe->id == id ? probe : NULL;
}

struct switch_group *perf_fds_watch_of(struct perf_fds *probes, int tid)
{
	for (size_t i = 0; i < probes->switch_group_count; i++)
		if (probes->watches[i].tid == tid)
			return &probes->watches[i];
	return NULL;
}
