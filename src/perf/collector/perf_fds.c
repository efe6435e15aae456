#include "perf/collector/perf_fds.h"

#include "perf/collector/system.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

void probes_drop_to(struct probes *probes, size_t count)
{
	int cause = errno;

	while (probes->count > count)
		close(probes->list[--probes->count].fd);
	errno = cause;
}

void probes_unmap(struct probes *probes)
{
	while (probes->feed_count)
		feed_fini(&probes->feeds[--probes->feed_count]);
}

void probes_close(struct probes *probes)
{
	probes_unmap(probes);
	probes_drop_to(probes, 0);
	system_unmap(probes->list, probes->capacity * sizeof(*probes->list));
	system_unmap(probes->watches,
		     probes->watch_capacity * sizeof(*probes->watches));
	probes->list = NULL;
	probes->watches = NULL;
}

void probes_switch(struct probes *probes, enum probe_role role, bool held,
		   bool on)
{
	probes_each (probe, probes)
		if (probe->role == role && probe->leads && probe->held == held)
			ioctl(probe->fd,
			      on ? PERF_EVENT_IOC_ENABLE
				 : PERF_EVENT_IOC_DISABLE,
			      0);
}

static void read_watch(struct watch *watch)
{
	uint64_t words[3 + 1 + WATCH_MEMBERS_MAX + 1];
	const struct group_reading *reading = (const void *)words;
	size_t size = (1 + watch->member_count) * sizeof(*words);

	if (read(watch->fd, words, sizeof(words)) !=
	    (ssize_t)(sizeof(*reading) + size + sizeof(*words)))
		return;
	watch_check_times(watch, reading);
	watch->enabled_ns = reading->enabled_ns;
	watch->running_ns = reading->running_ns;
	memcpy(watch->read, reading->values, size);
}

void probes_read(struct probes *probes)
{
	probes_each (probe, probes) {
		uint64_t words[3];

		if (probe->role != PROBE_EVENT ||
		    read(probe->fd, words, sizeof(words)) != sizeof(words))
			continue;
		probe->count = words[0];
		probe->enabled_ns = words[1];
		probe->running_ns = words[2];
	}
	for (size_t i = 0; i < probes->watch_count; i++)
		read_watch(&probes->watches[i]);
}

const struct probe *probes_find(const struct probes *probes, uint64_t id)
{
	const struct probe *probe = array_search_floor(
		probes->list, probes->count, sizeof(*probe), id);

	return probe && probe->id == id ? probe : NULL;
}

struct watch *probes_watch_of(struct probes *probes, int tid)
{
	for (size_t i = 0; i < probes->watch_count; i++)
		if (probes->watches[i].tid == tid)
			return &probes->watches[i];
	return NULL;
}
