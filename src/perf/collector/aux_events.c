#include "perf/collector/aux_events.h"

#include "base/util.h"
#include "perf/collector/event_attrs.h"
#include "perf/collector/sample.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
	NOTICES_SIZE = 1 << 16,
	MARKS_SIZE = 1 << 18,
	RING_SIZE = 1 << 22,
	RING_SIZE_MIN = 1 << 17,
};

static int open_event(const struct aux_events *taps,
		      struct perf_event_attr attr,
		      const struct event_part *part, int tid)
{
	attr.disabled = 1;
	return system_open_event(&attr, part, tid, -1, -1,
				 taps->plan->lowest_fd);
}

static int open_device(struct aux_events *taps, int tid)
{
	const struct plan_aux *aux = &taps->plan->aux;
	int fd = open_event(taps, attrs_device(aux, false), &aux->how, tid);

	if (fd >= 0 || errno != EACCES)
		return fd;
	taps->table->flags |= TABLE_UNPRIVILEGED;
	return open_event(taps, attrs_device(aux, true), &aux->how, tid);
}

/* Being writable tells the kernel to stop, and not overwrite what is unread. */
static bool map_ring(struct tap *tap)
{
	struct perf_event_mmap_page *page = tap->device.page;

	page->aux_offset = sysconf(_SC_PAGESIZE) + tap->device.size;
	for (size_t size = RING_SIZE; size >= RING_SIZE_MIN; size /= 2) {
		page->aux_size = size;

		void *ring =
			mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
			     tap->device.fd, (off_t)page->aux_offset);

		if (ring != MAP_FAILED) {
			tap->ring = ring;
			tap->ring_size = size;
			return true;
		}
	}
	return false;
}

/* Without them there is still a trace, so a failure is only noted. */
static void open_marks(struct tap *tap, const struct plan_runtime *runtime)
{
	if (!runtime->switch_at || !runtime->layout.context_at ||
	    runtime->layout.word_size != sizeof(uint64_t))
		return;

	int fd = open_event(tap->taps, attrs_mark(runtime->switch_at), NULL,
			    (int)tap->reel->tid);

	if (fd < 0)
		table_note_shortage(tap->taps->table);
	tap->reel->is_marked =
		fd >= 0 && ring_buffer_init(&tap->marks, fd, MARKS_SIZE);
	if (!tap->reel->is_marked)
		close_indirect(&fd);
}

bool aux_events_open(struct aux_events *taps, const struct plan *plan,
		     struct table *table)
{
	taps->plan = plan;
	taps->table = table;
	for (size_t i = 0; i < table->aux_history_count; i++) {
		struct tap *tap = &taps->list[taps->count];
		int fd = open_device(taps, plan->aux.tids[i]);

		if (fd < 0 && errno == ESRCH)
			continue;
		if (fd < 0)
			return table_fail(table, STAGE_DEVICE);
		*tap = (struct tap){ .taps = taps,
				     .reel = aux_history_of(table, i),
				     .device.fd = fd,
				     .marks.fd = -1 };
		tap->reel->tid = plan->aux.tids[i];
		taps->count++;
		if (!plan->aux.is_unmarked)
			open_marks(tap, &plan->runtime);
		if (!ring_buffer_init(&tap->device, fd, NOTICES_SIZE) ||
		    !map_ring(tap))
			return table_fail(table, STAGE_BUFFERS);
	}
	return true;
}

void aux_events_close(struct aux_events *taps)
{
	while (taps->count) {
		struct tap *tap = &taps->list[--taps->count];

		system_unmap(tap->ring, tap->ring_size);
		ring_buffer_fini(&tap->device);
		ring_buffer_fini(&tap->marks);
		close_indirect(&tap->device.fd);
		close_indirect(&tap->marks.fd);
	}
}

void aux_events_switch(struct aux_events *taps, bool on)
{
	if (taps->count && on)
		taps->first = system_moment();
	taps->on = on;

	/* In this order, every switch in the trace has a mark. */
	for (struct tap *tap = taps->list; tap < taps->list + taps->count;
	     tap++) {
		if (on)
			ioctl(tap->marks.fd, PERF_EVENT_IOC_ENABLE, 0);
		ioctl(tap->device.fd,
		      on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		if (!on)
			ioctl(tap->marks.fd, PERF_EVENT_IOC_DISABLE, 0);
	}
}

static void keep(struct tap *tap, const void *bytes, size_t size)
{
	const struct plan_aux *aux = &tap->taps->plan->aux;
	size_t room = aux->aux_history_size - tap->reel->written;

	if (aux->keeps_first && size > room) {
		size = room;
		tap->taps->table->flags |= TABLE_AUX_STOPPED;
	}
	aux_history_add_bytes(tap->reel, aux->aux_history_size, bytes, size);
}

static void copy_until(struct tap *tap, uint64_t end)
{
	while (tap->copied < end) {
		size_t at = tap->copied % tap->ring_size;
		size_t size = MIN(end - tap->copied, tap->ring_size - at);

		keep(tap, tap->ring + at, size);
		tap->copied += size;
	}
	__atomic_store_n(&tap->device.page->aux_tail, tap->copied,
			 __ATOMIC_RELEASE);
}

static void on_notice(void *context, const struct perf_event_header *record)
{
	struct tap *tap = context;
	const struct {
		uint64_t offset, size, flags;
	} *aux = (const void *)(record + 1);
	bool is_aux = record->type == PERF_RECORD_AUX;

	if (is_aux)
		copy_until(tap, aux->offset + aux->size);

	/* Arm SPE has dropped a sample, but the records are whole. */
	if (is_aux && (aux->flags & PERF_AUX_FLAG_COLLISION))
		tap->taps->table->lost++;
	if (is_aux ? !(aux->flags &
		       (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL))
		   : record->type != PERF_RECORD_LOST)
		return;

	/* The kernel turns off a device whose ring is full. */
	keep(tap, AUX_HISTORY_GAP, AUX_HISTORY_GAP_SIZE);
	if (tap->taps->on)
		ioctl(tap->device.fd, PERF_EVENT_IOC_ENABLE, 0);
}

/* The raw clock is never adjusted, so it is a straight line in the counter. */
static uint64_t ticks_at(const struct aux_events *taps, uint64_t ns)
{
	double rate = (double)(taps->now.ticks - taps->first.ticks) /
		      (double)(taps->now.ns - taps->first.ns + 1);

	return taps->now.ticks +
	       (int64_t)((double)(int64_t)(ns - taps->now.ns) * rate);
}

static void on_mark(void *context, const struct perf_event_header *record)
{
	struct tap *tap = context;
	const struct plan *plan = tap->taps->plan;
	struct perf_event_attr attr = attrs_mark(0);
	struct sample sample;

	if (record->type != PERF_RECORD_SAMPLE ||
	    !sample_parse(record, attr.sample_type, attr.sample_regs_user,
			  &sample) ||
	    !sample.regs)
		return;

	/* The switch is given the context that it is to restore. */
	aux_history_add_mark(
		tap->reel, plan->aux.aux_history_size,
		(struct aux_history_mark){
			sample.reading->values[0],
			ticks_at(tap->taps, sample.time), sample.sp,
			sample.regs[0] - plan->runtime.layout.context_at });
}

static void drain_marks(struct tap *tap)
{
	uint64_t words[4];
	const struct group_reading *reading = (const void *)words;
	bool counted =
		read(tap->marks.fd, words, sizeof(words)) == sizeof(words);

	ring_buffer_empty(&tap->marks, on_mark, tap);
	if (counted)
		tap->reel->switches = reading->values[0];
}

void aux_events_drain(struct aux_events *taps)
{
	uint64_t switches = 0;

	for (struct tap *tap = taps->list; tap < taps->list + taps->count;
	     tap++) {
		taps->now = system_moment();
		ring_buffer_empty(&tap->device, on_notice, tap);
		if (tap->reel->is_marked)
			drain_marks(tap);
		switches += tap->reel->switches;
	}
	if (taps->plan->aux.switches && switches >= taps->plan->aux.switches)
		taps->table->flags |= TABLE_AUX_STOPPED;
	if (taps->on && (taps->table->flags & TABLE_AUX_STOPPED))
		aux_events_switch(taps, false);
}
