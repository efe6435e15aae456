#include "perf/collector/ring_buffer.h"

#include "base/clock.h"
#include "perf/collector/sample.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool ring_buffer_init(struct ring_buffer *feed, int fd, size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);
	uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE,
			       MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return false;
	*feed = (struct ring_buffer){ .fd = fd,
				      .page = (void *)memory,
				      .data = memory + page,
				      .size = size };
	return true;
}

void ring_buffer_fini(struct ring_buffer *feed)
{
	if (feed->page)
		munmap(feed->page, sysconf(_SC_PAGESIZE) + feed->size);
	feed->page = NULL;
}

/* Records are whole words, so a word never wraps. */
static const void *word_at(const struct ring_buffer *feed, size_t offset)
{
	return feed->data + ((feed->tail + offset) & (feed->size - 1));
}

static uint64_t next_time(const struct ring_buffer *feed)
{
	const struct perf_event_header *record = word_at(feed, 0);

	if (feed->tail == feed->head)
		return UINT64_MAX;
	if (record->type != PERF_RECORD_SAMPLE)
		return 0;
	return *(const uint64_t *)word_at(feed, SAMPLE_TIME_AT);
}

static void take_one(struct ring_buffer *feed, ring_buffer_visit *visit,
		     void *context)
{
	const struct perf_event_header *record = word_at(feed, 0);
	size_t before_end = feed->data + feed->size - (const uint8_t *)record;
	size_t size = record->size;

	if (size < sizeof(*record) || size > feed->head - feed->tail) {
		feed->tail = feed->head;
	} else if (size <= before_end) {
		visit(context, record);
		feed->tail += size;
	} else {
		uint64_t whole[size / sizeof(uint64_t) + 1];

		memcpy(whole, record, before_end);
		memcpy((char *)whole + before_end, feed->data,
		       size - before_end);
		visit(context, (const void *)whole);
		feed->tail += size;
	}
	__atomic_store_n(&feed->page->data_tail, feed->tail, __ATOMIC_RELEASE);
}

static void look(struct ring_buffer *feed)
{
	feed->head = __atomic_load_n(&feed->page->data_head, __ATOMIC_ACQUIRE);
}

void ring_buffer_empty(struct ring_buffer *feed, ring_buffer_visit *visit,
		       void *context)
{
	look(feed);
	while (feed->tail != feed->head)
		take_one(feed, visit, context);
}

void ring_buffer_drain(struct ring_buffer *feeds, size_t count,
		       ring_buffer_visit *visit, void *context)
{
	/* A later sample may have a predecessor beyond the head that we saw. */
	uint64_t now = clock_now();

	for (size_t i = 0; i < count; i++)
		look(&feeds[i]);
	for (;;) {
		struct ring_buffer *first = NULL;
		uint64_t earliest = now;
		uint64_t until = now;

		for (size_t i = 0; i < count; i++) {
			uint64_t time = next_time(&feeds[i]);

			if (time < earliest) {
				until = earliest;
				earliest = time;
				first = &feeds[i];
			} else if (time < until) {
				until = time;
			}
		}
		if (!first)
			return;
		do
			take_one(first, visit, context);
		while (next_time(first) < until);
	}
}
