/*
 * Downloads of debug files. The system's debuginfod-find does them, so we need
 * no library for the network, and share its settings and its cache with GDB.
 */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/text.h"
#include "debuginfo/build_id.h"

struct download {
	char build_id[BUILD_ID_TEXT_MAX];
	struct text path; /* empty unless the file is there */
};

/* A zeroed one is empty. */
struct downloads {
	ARRAY(struct download) list;
	int client_error; /* the errno if debuginfod-find could not be run */
};

void debuginfod_fini(struct downloads *downloads);

/* Whether the user has named a server. */
bool debuginfod_is_on(void);

/* Add a build ID, unless SIZE is 0. False means no memory. */
void debuginfod_want(struct downloads *downloads, const void *id, size_t size);

/* Get what the servers have. A file that they lack is no failure. */
bool debuginfod_fetch(struct downloads *downloads, struct error *err);

/* Where the file with that build ID is now, or NULL. */
const char *debuginfod_path(const struct downloads *downloads, const void *id,
			    size_t size);
