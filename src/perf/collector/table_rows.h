/* The rows of a table, found by their kind and key. */
#pragma once

#include "perf/collector/table.h"

#include <stdbool.h>

/* Start with a zeroed one, and set TABLE. A link is a row's index plus 1. */
struct rows {
	struct table *table;
	uint32_t free;
	uint32_t buckets[TABLE_ROWS_MAX];
	uint32_t next[TABLE_ROWS_MAX];
};

/* NULL if there is none. */
struct table_row *rows_find(const struct rows *rows, enum row_kind kind,
			    uint64_t key);

/* When the table is full, these two set TABLE_FULL and return NULL. */
struct table_row *rows_get(struct rows *rows, enum row_kind kind, uint64_t key);

/* Add one that is never looked up. */
struct table_row *rows_append(struct rows *rows, enum row_kind kind,
			      uint64_t key);

/* Add the counts of ROW, from rows_get, to INTO if there is one. Free ROW. */
void rows_merge(struct rows *rows, struct table_row *row,
		struct table_row *into);
