#include "perf/collector/ring_buffer.h"

#include "base/clock.h"
#include "perf/collector/sample.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool ring_buffer_init(struct ring_buffer *buffer, int fd, size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);
	uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE,
			       MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return false;
	*buffer = (struct ring_buffer){ .fd = fd,
					.page = (void *)memory,
					.data = memory + page,
					.size = size };
	return true;
}

void ring_buffer_fini(struct ring_buffer *buffer)
{
	if (buffer->page)
		munmap(buffer->page, sysconf(_SC_PAGESIZE) + buffer->size);
	buffer->page = NULL;
}

/* Records are whole words, so a word never wraps. */
static const void *word_at(const struct ring_buffer *buffer, size_t offset)
{
	return buffer->data + ((buffer->tail + offset) & (buffer->size - 1));
}

static uint64_t next_time(const struct ring_buffer *buffer)
{
	const struct perf_event_header *record = word_at(buffer, 0);

	if (buffer->tail == buffer->head)
		return UINT64_MAX;
	if (record->type != PERF_RECORD_SAMPLE)
		return 0;
	return *(const uint64_t *)word_at(buffer, SAMPLE_TIME_AT);
}

static void take_one(struct ring_buffer *buffer, ring_buffer_visit *visit,
		     void *context)
{
	const struct perf_event_header *record = word_at(buffer, 0);
	size_t before_end =
		buffer->data + buffer->size - (const uint8_t *)record;
	size_t size = record->size;

	if (size < sizeof(*record) || size > buffer->head - buffer->tail) {
		buffer->tail = buffer->head;
	} else if (size <= before_end) {
		visit(context, record);
		buffer->tail += size;
	} else {
		uint64_t whole[size / sizeof(uint64_t) + 1];

		memcpy(whole, record, before_end);
		memcpy((char *)whole + before_end, buffer->data,
		       size - before_end);
		visit(context, (const void *)whole);
		buffer->tail += size;
	}
	__atomic_store_n(&buffer->page->data_tail, buffer->tail,
			 __ATOMIC_RELEASE);
}

static void read_head(struct ring_buffer *buffer)
{
	buffer->head =
		__atomic_load_n(&buffer->page->data_head, __ATOMIC_ACQUIRE);
}

void ring_buffer_empty(struct ring_buffer *buffer, ring_buffer_visit *visit,
		       void *context)
{
	read_head(buffer);
	while (buffer->tail != buffer->head)
		take_one(buffer, visit, context);
}

void ring_buffer_drain(struct ring_buffer *buffers, size_t count,
		       ring_buffer_visit *visit, void *context)
{
	/* Stop at NOW, or a sample might overtake one that we have not seen. */
	uint64_t now = clock_now();

	for (size_t i = 0; i < count; i++)
		read_head(&buffers[i]);
	for (;;) {
		struct ring_buffer *first = NULL;
		uint64_t earliest = now;
		uint64_t until = now;

		for (size_t i = 0; i < count; i++) {
			uint64_t time = next_time(&buffers[i]);

			if (time < earliest) {
				until = earliest;
				earliest = time;
				first = &buffers[i];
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
