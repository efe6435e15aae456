/*
 * Downloads of debug files. We run the system's debuginfod-find, so we need no
 * network library, and we share its settings and cache with GDB.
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

/* Add a build ID to download, unless SIZE is 0. */
void debuginfod_want(struct downloads *downloads, const void *id, size_t size);

/* Download the files. It is not an error if the servers lack one. */
bool debuginfod_fetch(struct downloads *downloads, struct error *err);

/* The path of the downloaded file with that build ID, or NULL. */
const char *debuginfod_path(const struct downloads *downloads, const void *id,
			    size_t size);
