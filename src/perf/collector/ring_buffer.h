/* The ring buffers through which the kernel passes records. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring_buffer {
	int fd;
	struct perf_event_mmap_page *page;
	uint8_t *data;
	size_t size;
	uint64_t tail, head; /* the unread part, as last seen */
};

/* Map SIZE bytes, a power of two, of the event FD. False leaves errno set. */
bool ring_buffer_init(struct ring_buffer *buffer, int fd, size_t size);
void ring_buffer_fini(struct ring_buffer *buffer);

typedef void ring_buffer_visit(void *context,
			       const struct perf_event_header *record);

/* Visit all records in BUFFER, without regard to their times. */
void ring_buffer_empty(struct ring_buffer *buffer, ring_buffer_visit *visit,
		       void *context);

/*
 * Visit the records that COUNT BUFFERS have so far, with the samples merged in
 * order of time. A thread that moves between CPUs writes to several buffers.
 */
void ring_buffer_drain(struct ring_buffer *buffers, size_t count,
		       ring_buffer_visit *visit, void *context);
