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

/* Read the format of the tracepoint EVENT. NULL on failure. */
struct tracepoint *tracepoint_new(const struct event *event, struct error *err);
void tracepoint_free(struct tracepoint *tracepoint);

/* FIELD is valid only during the call. */
typedef void tracepoint_visit(void *context,
			      const struct tracepoint_field *field);

/*
 * Visit each field within the SIZE bytes of RAW, except those named common_*.
 */
void tracepoint_each_field(const struct tracepoint *tracepoint,
			   const uint8_t *raw, size_t size,
			   tracepoint_visit *visit, void *context);
