/* The ring buffers through which the kernel passes records. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct feed {
	int fd;
	struct perf_event_mmap_page *page;
	uint8_t *data;
	size_t size;
	uint64_t tail, head; /* what is unread, as of the last look */
};

/* Map SIZE bytes, a power of two, of the event FD. False leaves errno set. */
bool feed_init(struct feed *feed, int fd, size_t size);
void feed_fini(struct feed *feed);

typedef void feed_visit(void *context, const struct perf_event_header *record);

/* Visit all that FEED has, whatever its clock. */
void feed_empty(struct feed *feed, feed_visit *visit, void *context);

/*
 * Visit the records of COUNT FEEDS up to the present, the samples in order of
 * time: a thread that moves between CPUs writes to one after another.
 */
void feed_drain(struct feed *feeds, size_t count, feed_visit *visit,
		void *context);
