/* Saves a capture to a file, and loads it. docs/formats.md has the format. */
#pragma once

#include "perf/pt/capture.h"

void trace_file_write(const struct capture *capture, struct text *out);

/*
 * Fill a zeroed CAPTURE from the SIZE bytes at BYTES. If a module's file has
 * changed or is gone, call ATTACH, unless it is NULL, and look for the file in
 * that target.
 */
bool trace_file_parse(struct capture *capture, const void *bytes, size_t size,
		      view_attach *attach, struct warnings *warnings,
		      struct error *err);

/* The same, from the file at PATH. */
bool trace_file_read(struct capture *capture, const char *path,
		     view_attach *attach, struct warnings *warnings,
		     struct error *err);
