#include "perf/collector/table_rows.h"

#include "base/map.h"

static size_t bucket_of(enum row_kind kind, uint64_t key)
{
	return hash_mix(hash_mix(key) + kind) % TABLE_ROWS_MAX;
}

static uint32_t link_to(const struct rows *rows, const struct table_row *row)
{
	size_t offset = (const char *)row - (const char *)rows->table->rows;

	return offset / table_row_size(rows->table->event_count) + 1;
}

struct table_row *rows_find(const struct rows *rows, enum row_kind kind,
			    uint64_t key)
{
	for (uint32_t link = rows->buckets[bucket_of(kind, key)]; link;
	     link = rows->next[link - 1]) {
		struct table_row *row = table_row(rows->table, link - 1);

		if (row->key == key && row->kind == kind)
			return row;
	}
	return NULL;
}

struct table_row *rows_append(struct rows *rows, enum row_kind kind,
			      uint64_t key)
{
	struct table *table = rows->table;
	size_t at = rows->free ? rows->free - 1 : table->row_count;

	if (at == TABLE_ROWS_MAX) {
		table->flags |= TABLE_FULL;
		return NULL;
	}
	if (rows->free)
		rows->free = rows->next[at];
	else
		table->row_count++;

	struct table_row *row = table_row(table, at);

	/* A core may be taken at any moment, so the kind comes last. */
	row->key = key;
	__atomic_signal_fence(__ATOMIC_RELEASE);
	row->kind = kind;
	return row;
}

struct table_row *rows_get(struct rows *rows, enum row_kind kind, uint64_t key)
{
	struct table_row *row = rows_find(rows, kind, key);

	if (row || !(row = rows_append(rows, kind, key)))
		return row;

	uint32_t *bucket = &rows->buckets[bucket_of(kind, key)];
	uint32_t link = link_to(rows, row);

	rows->next[link - 1] = *bucket;
	*bucket = link;
	return row;
}

void rows_merge(struct rows *rows, struct table_row *row,
		struct table_row *into)
{
	size_t event_count = rows->table->event_count;
	uint32_t *at = &rows->buckets[bucket_of(row->kind, row->key)];
	uint32_t link = link_to(rows, row);

	row->kind = ROW_FREE;
	__atomic_signal_fence(__ATOMIC_RELEASE);
	if (into) {
		into->switches += row->switches;
		for (size_t i = 0; i < event_count; i++)
			into->counts[i] += row->counts[i];
	}
	memset(row, 0, table_row_size(event_count));
	while (*at != link)
		at = &rows->next[*at - 1];
	*at = rows->next[link - 1];
	rows->next[link - 1] = rows->free;
	rows->free = link;
}
