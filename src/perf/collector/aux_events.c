#include "perf/collector/aux_events.h"

#include "base/util.h"
#include "perf/collector/event_attrs.h"
#include "perf/collector/sample.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

enum {
	NOTICES_SIZE = 1 << 16,
	MARKS_SIZE = 1 << 18,
	RING_SIZE = 1 << 22,
	RING_SIZE_MIN = 1 << 17,
};

static int open_event(const struct aux_events *events,
		      struct perf_event_attr attr,
		      const struct event_part *part, int tid)
{
	attr.disabled = 1;
	return system_open_event(&attr, part, tid, -1, -1,
				 events->plan->lowest_fd);
}

static int open_device(struct aux_events *events, int tid)
{
	const struct plan_aux *aux = &events->plan->aux;
	int fd = open_event(events, attrs_device(aux, false), &aux->how, tid);

	if (fd >= 0 || errno != EACCES)
		return fd;
	events->table->flags |= TABLE_UNPRIVILEGED;
	return open_event(events, attrs_device(aux, true), &aux->how, tid);
}

/* With a writable ring, the kernel stops instead of overwriting unread data. */
static bool map_ring(struct aux_event *event)
{
	struct perf_event_mmap_page *page = event->device.page;

	page->aux_offset = sysconf(_SC_PAGESIZE) + event->device.size;
	for (size_t size = RING_SIZE; size >= RING_SIZE_MIN; size /= 2) {
		page->aux_size = size;

		void *ring =
			mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			     event->device.fd, (off_t)page->aux_offset);

		if (ring != MAP_FAILED) {
			event->ring = ring;
			event->ring_size = size;
			return true;
		}
	}
	return false;
}

/* A trace without marks is still useful, so a failure is only recorded. */
static void open_marks(struct aux_event *event,
		       const struct plan_runtime *runtime)
{
	if (!runtime->switch_at || !runtime->layout.context_at ||
	    runtime->layout.word_size != sizeof(uint64_t))
		return;

	int fd = open_event(event->events, attrs_mark(runtime->switch_at), NULL,
			    (int)event->history->tid);

	if (fd < 0)
		table_note_shortage(event->events->table);
	event->history->is_marked =
		fd >= 0 && ring_buffer_init(&event->marks, fd, MARKS_SIZE);
	if (!event->history->is_marked)
		close_indirect(&fd);
}

bool aux_events_open(struct aux_events *events, const struct plan *plan,
		     struct table *table)
{
	events->plan = plan;
	events->table = table;
	for (size_t i = 0; i < table->aux_history_count; i++) {
		struct aux_event *event = &events->list[events->count];
		int fd = open_device(events, plan->aux.tids[i]);

		if (fd < 0 && errno == ESRCH)
			continue;
		if (fd < 0)
			return table_fail(table, STAGE_DEVICE);
		*event =
			(struct aux_event){ .events = events,
					    .history = aux_history_of(table, i),
					    .device.fd = fd,
					    .marks.fd = -1 };
		event->history->tid = plan->aux.tids[i];
		events->count++;
		if (!plan->aux.is_unmarked)
			open_marks(event, &plan->runtime);
		if (!ring_buffer_init(&event->device, fd, NOTICES_SIZE) ||
		    !map_ring(event))
			return table_fail(table, STAGE_BUFFERS);
	}
	return true;
}

void aux_events_close(struct aux_events *events)
{
	while (events->count) {
		struct aux_event *event = &events->list[--events->count];

		system_unmap(event->ring, event->ring_size);
		ring_buffer_fini(&event->device);
		ring_buffer_fini(&event->marks);
		close_indirect(&event->device.fd);
		close_indirect(&event->marks.fd);
	}
}

void aux_events_set_enabled(struct aux_events *events, bool on)
{
	if (events->count && on)
		events->first = system_moment();
	events->on = on;

	/* In this order, every switch in the trace has a mark. */
	for (struct aux_event *event = events->list;
	     event < events->list + events->count; event++) {
		if (on)
			ioctl(event->marks.fd, PERF_EVENT_IOC_ENABLE, 0);
		ioctl(event->device.fd,
		      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		if (!on)
			ioctl(event->marks.fd, PERF_EVENT_IOC_DISABLE, 0);
	}
}

static void keep(struct aux_event *event, const void *bytes, size_t size)
{
	const struct plan_aux *aux = &event->events->plan->aux;
	size_t room = aux->aux_history_size - event->history->written;

	if (aux->keeps_first && size > room) {
		size = room;
		event->events->table->flags |= TABLE_AUX_STOPPED;
	}
	aux_history_add_bytes(event->history, aux->aux_history_size, bytes,
			      size);
}

static void copy_until(struct aux_event *event, uint64_t end)
{
	while (event->copied < end) {
		size_t at = event->copied % event->ring_size;
		size_t size = MIN(end - event->copied, event->ring_size - at);

		keep(event, event->ring + at, size);
		event->copied += size;
	}
	__atomic_store_n(&event->device.page->aux_tail, event->copied,
			 __ATOMIC_RELEASE);
}

static void on_notice(void *context, const struct perf_event_header *record)
{
	struct aux_event *event = context;
	const struct {
		uint64_t offset, size, flags;
	} *aux = (const void *)(record + 1);
	bool is_aux = record->type == PERF_RECORD_AUX;

	if (is_aux)
		copy_until(event, aux->offset + aux->size);

	/* Arm SPE has dropped a sample, but the records are whole. */
	if (is_aux && (aux->flags & PERF_AUX_FLAG_COLLISION))
		event->events->table->lost++;
	if (is_aux ? !(aux->flags &
		       (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL))
		   : record->type != PERF_RECORD_LOST)
		return;

	/* The kernel turns off a device whose ring is full. */
	keep(event, AUX_HISTORY_GAP, AUX_HISTORY_GAP_SIZE);
	if (event->events->on)
		ioctl(event->device.fd, PERF_EVENT_IOC_ENABLE, 0);
}

/* The raw clock is never adjusted, so it is linear in the CPU's counter. */
static uint64_t ticks_at(const struct aux_events *events, uint64_t ns)
{
	double rate = (double)(events->now.ticks - events->first.ticks) /
		      (double)(events->now.ns - events->first.ns + 1);

	return events->now.ticks +
	       (int64_t)((double)(int64_t)(ns - events->now.ns) * rate);
}

static void on_mark(void *context, const struct perf_event_header *record)
{
	struct aux_event *event = context;
	const struct plan *plan = event->events->plan;
	struct perf_event_attr attr = attrs_mark(0);
	struct sample sample;

	if (record->type != PERF_RECORD_SAMPLE ||
	    !sample_parse(record, attr.sample_type, attr.sample_regs_user,
			  &sample) ||
	    !sample.regs)
		return;

	/* The switch's argument is the context that it will restore. */
	aux_history_add_mark(
		event->history, plan->aux.aux_history_size,
		(struct aux_history_mark){
			sample.reading->values[0],
			ticks_at(event->events, sample.time), sample.sp,
			sample.regs[0] - plan->runtime.layout.context_at });
}

static void drain_marks(struct aux_event *event)
{
	uint64_t words[4];
	const struct group_reading *reading = (const void *)words;
	bool counted =
		read(event->marks.fd, words, sizeof(words)) == sizeof(words);

	ring_buffer_empty(&event->marks, on_mark, event);
	if (counted)
		event->history->switches = reading->values[0];
}

void aux_events_drain(struct aux_events *events)
{
	uint64_t switches = 0;

	for (struct aux_event *event = events->list;
	     event < events->list + events->count; event++) {
		events->now = system_moment();
		ring_buffer_empty(&event->device, on_notice, event);
		if (event->history->is_marked)
			drain_marks(event);
		switches += event->history->switches;
	}
	if (events->plan->aux.switches &&
	    switches >= events->plan->aux.switches)
		events->table->flags |= TABLE_AUX_STOPPED;
	if (events->on && (events->table->flags & TABLE_AUX_STOPPED))
		aux_events_set_enabled(events, false);
}
