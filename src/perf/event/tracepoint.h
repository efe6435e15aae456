/* The fields in a tracepoint's samples. */
#pragma once

#include "perf/event/event.h"

struct tracepoint_field {
	const char *name;
	const char *string; /* NULL for a number */
	uint64_t number;
	bool is_signed, is_address;
};

struct tracepoint;

/* The format of EVENT, which is a tracepoint, or NULL. */
struct tracepoint *tracepoint_new(const struct event *event, struct error *err);
void tracepoint_free(struct tracepoint *tracepoint);

/* FIELD lasts for the call. */
typedef void tracepoint_visit(void *context,
			      const struct tracepoint_field *field);

/*
 * Visit the fields that lie within the SIZE bytes of RAW, but for common_*.
 * False means no memory.
 */
bool tracepoint_each_field(const struct tracepoint *tracepoint,
			   const uint8_t *raw, size_t size,
			   tracepoint_visit *visit, void *context);
