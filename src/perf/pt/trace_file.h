/* A capture as a file. docs/formats.md describes it. */
#pragma once

#include "perf/pt/capture.h"

void trace_file_write(const struct capture *capture, struct text *out);

/*
 * Fill a zeroed CAPTURE from the SIZE bytes at BYTES. A module whose file has
 * changed or gone is looked for in the target that ATTACH, which may be NULL,
 * then gives.
 */
bool trace_file_parse(struct capture *capture, const void *bytes, size_t size,
		      view_attach *attach, struct warnings *warnings,
		      struct error *err);

/* The same, from the file at PATH. */
bool trace_file_read(struct capture *capture, const char *path,
		     view_attach *attach, struct warnings *warnings,
		     struct error *err);
