/* The rows of a table, found by their kind and key. */
#pragma once

#include "perf/collector/table.h"

#include <stdbool.h>

/* A zeroed one, given its table, is empty. Links are indexes plus 1. */
struct rows {
	struct table *table;
	uint32_t free;
	uint32_t buckets[TABLE_ROWS_MAX];
	uint32_t next[TABLE_ROWS_MAX];
};

/* NULL if there is none. */
struct table_row *rows_find(const struct rows *rows, enum row_kind kind,
			    uint64_t key);

/* These two return NULL, and mark the table, once it is full. */
struct table_row *rows_get(struct rows *rows, enum row_kind kind, uint64_t key);

/* Add one that is never looked up. */
struct table_row *rows_append(struct rows *rows, enum row_kind kind,
			      uint64_t key);

/* Add the counts of ROW, from rows_get, to INTO if there is one. Free ROW. */
void rows_merge(struct rows *rows, struct table_row *row,
		struct table_row *into);
