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
	uint64_t tail, head; /* what is unread, as of the last look */
};

/* Map SIZE bytes, a power of two, of the event FD. False leaves errno set. */
bool ring_buffer_init(struct ring_buffer *feed, int fd, size_t size);
void ring_buffer_fini(struct ring_buffer *feed);

typedef void ring_buffer_visit(void *context,
			       const struct perf_event_header *record);

/* Visit all that FEED has, whatever its clock. */
void ring_buffer_empty(struct ring_buffer *feed, ring_buffer_visit *visit,
		       void *context);

/*
 * Visit the records of COUNT FEEDS up to the present, the samples in order of
 * time: a thread that moves between CPUs writes to one after another.
 */
void ring_buffer_drain(struct ring_buffer *feeds, size_t count,
		       ring_buffer_visit *visit, void *context);
