#include "perf/window/find_agent.h"

#include "perf/collector/aux_history.h"

#include <math.h>

enum {
	AGENT_SIZE_MAX = 1 << 18, /* we find it by its size, not its name */
	ERRNO_MAX = 4095,
};

static void load_words(const struct target *target, void *words, size_t size)
{
	for (uint64_t *at = words; size >= sizeof(*at);
	     size -= sizeof(*at), at++)
		*at = bytes_load(at, sizeof(*at), target->big_endian);
}

static bool find_between(struct target *target, uint64_t start, uint64_t end,
			 struct table_anchor *out)
{
	if (end - start > AGENT_SIZE_MAX)
		return false;
	for (uint64_t at = start; at < end; at += 4) {
		if (!target_read(target, at, out->magic, 1)) {
			at |= TARGET_BLOCK_SIZE - 4;
			continue;
		}
		if (*out->magic != *ANCHOR_MAGIC ||
		    !target_read(target, at, out, sizeof(*out)) ||
		    memcmp(out->magic, ANCHOR_MAGIC, sizeof(out->magic)) != 0)
			continue;
		load_words(target, &out->self,
			   sizeof(*out) - sizeof(out->magic));
		if (out->self == at)
			return true;
	}
	return false;
}

bool anchor_find(struct target *target, struct table_anchor *out)
{
	array_each (module, &target->modules)
		if (!module->is_program &&
		    find_between(target,
				 module->image->elf
					 ? module->bias +
						   (module->image->data & -4)
					 : module->start,
				 module->end, out))
			return true;
	*out = (struct table_anchor){ 0 };
	return false;
}

/* Bypass the cache, since the table changes. */
static bool read_part(const struct target *target, uint64_t address,
		      void *buffer, size_t size, struct error *err)
{
	return target->memory->read(target->memory, address, buffer, size) ==
		       size ||
	       error_set(err, "the agent's table is missing at %#" PRIx64,
			 address);
}

/* No real count is this large, and JSON integers are signed. */
static bool are_counts(const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (words[i] > INT64_MAX)
			return false;
	return true;
}

static bool is_sound_header(const struct table *table)
{
	return table->version == TABLE_VERSION &&
	       table->state <= TABLE_FAILED && table->stage <= STAGE_DEVICE &&
	       table->error <= ERRNO_MAX && table->helper_tid <= INT32_MAX &&
	       are_counts((uint64_t[]){ table->elapsed_ns, table->lost }, 2) &&
	       table->event_count <= TABLE_EVENTS_MAX &&
	       table->row_count <= TABLE_ROWS_MAX &&
	       table->aux_history_count <= TABLE_AUX_THREADS_MAX &&
	       table->aux_history_size <=
		       AUX_HISTORIES_SIZE_MAX /
			       (table->aux_history_count ?: 1) &&
	       table->aux_history_size % sizeof(struct aux_history_mark) == 0;
}

static bool load_event(const struct target *target, struct table_event *event)
{
	event->name[sizeof(event->name) - 1] = '\0';
	event->unit[sizeof(event->unit) - 1] = '\0';
	load_words(target, &event->scale,
		   sizeof(*event) - offsetof(struct table_event, scale));
	return event->error <= ERRNO_MAX && are_counts(&event->count, 1) &&
	       isfinite(table_scale(event)) && !signbit(table_scale(event));
}

bool anchor_read_header(const struct target *target, uint64_t address,
			struct table *out, struct error *err)
{
	if (!read_part(target, address, out, sizeof(*out), err))
		return false;
	load_words(target, out, offsetof(struct table, events));
	if (out->version > TABLE_VERSION && out->version < UINT8_MAX)
		return error_set(err,
				 "the agent's table has version %" PRIu64
				 ", which needs a later stplugin",
				 out->version);

	bool sound = is_sound_header(out);

	for (size_t i = 0; sound && i < out->event_count; i++)
		sound = load_event(target, &out->events[i]);
	return sound || error_set(err, "the agent's table is damaged");
}

static bool is_sound_row(const struct table_row *row, size_t event_count)
{
	uint64_t key_max = row->kind < ROW_THREAD      ? UINT64_MAX
			   : row->kind == ROW_INTERVAL ? INT64_MAX
						       : INT32_MAX;

	return row->kind <= ROW_INTERVAL && row->key <= key_max &&
	       row->tid <= INT32_MAX &&
	       are_counts((uint64_t[]){ row->number, row->switches }, 2) &&
	       are_counts(row->counts, event_count);
}

struct table *anchor_copy_table(const struct target *target, uint64_t address,
				struct error *err)
{
	struct table header;

	if (!anchor_read_header(target, address, &header, err))
		return NULL;

	size_t size = header.row_count * table_row_size(header.event_count);
	struct table *table = malloc(sizeof(header) + size);

	if (!table) {
		error_no_memory(err);
		return NULL;
	}
	*table = header;
	if (!read_part(target, address + sizeof(header), table->rows, size,
		       err)) {
		free(table);
		return NULL;
	}
	load_words(target, table->rows, size);
	for (size_t i = 0; i < table->row_count; i++)
		if (!is_sound_row(table_row(table, i), table->event_count)) {
			table_row(table, i)->kind = ROW_FREE;
			table->flags |= TABLE_LOST_ROWS;
		}
	return table;
}
