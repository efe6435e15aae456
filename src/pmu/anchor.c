#include "pmu/anchor.h"

#include "base/util.h"

#include <inttypes.h>

/* The agent is small, whatever it has been called. */
enum {
	AGENT_SIZE_MAX = 1 << 18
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

/* Past the cache, since the table changes. */
static bool read_part(const struct target *target, uint64_t address,
		      void *buffer, size_t size, struct error *err)
{
	return target->memory->read(target->memory, address, buffer, size) ==
		       size ||
	       error_set(err, "the agent's table is missing at %#" PRIx64,
			 address);
}

static bool check_header(const struct target *target, struct table *table,
			 struct error *err)
{
	load_words(target, table, offsetof(struct table, events));
	if (table->version > TABLE_VERSION && table->version < UINT8_MAX)
		return error_set(err,
				 "the agent's table has version %" PRIu64
				 ", which needs a later stplugin",
				 table->version);
	if (table->version != TABLE_VERSION || table->state > TABLE_FAILED ||
	    table->event_count > TABLE_EVENTS_MAX ||
	    table->row_count > TABLE_ROWS_MAX ||
	    table->reel_count > TABLE_REELS_MAX ||
	    table->helper_tid > INT32_MAX)
		return error_set(err, "the agent's table is damaged");
	for (size_t i = 0; i < table->event_count; i++) {
		struct table_event *event = &table->events[i];

		event->name[sizeof(event->name) - 1] = '\0';
		event->unit[sizeof(event->unit) - 1] = '\0';
		load_words(target, &event->scale,
			   sizeof(*event) -
				   offsetof(struct table_event, scale));
	}
	return true;
}

struct table *anchor_copy_table(const struct target *target, uint64_t address,
				bool with_rows, struct error *err)
{
	struct table header;

	if (!read_part(target, address, &header, sizeof(header), err) ||
	    !check_header(target, &header, err))
		return NULL;
	if (!with_rows)
		header.row_count = 0;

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
	return table;
}
