/*
 * pprof's profile.proto. The fields of a message may come in any order, so
 * each string, function and location is written when it is first needed.
 */
#include "base/intern_pool.h"
#include "base/no_memory.h"
#include "export/profile/gzip.h"
#include "export/profile/profile.h"
#include "export/profile/protobuf.h"

/* clang-format off */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING,
	PROFILE_LOCATION, PROFILE_FUNCTION, PROFILE_STRING,
	PROFILE_DURATION = 10, PROFILE_COMMENT = 13, PROFILE_DEFAULT_TYPE,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES };
enum {
	MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINE_FRAMES = 10,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
/* clang-format on */

/* The addresses of a module, from its start to the highest frame in it. */
struct extent {
	const char *module;
	uint64_t start, limit;
};

struct writer {
	struct text out;
	struct map strings, functions, locations, modules;
	ARRAY(struct extent) extents; /* by their number in MODULES */
};

static void writer_fini(struct writer *writer)
{
	text_fini(&writer->out);
	pool_fini(&writer->strings);
	pool_fini(&writer->functions);
	pool_fini(&writer->locations);
	pool_fini(&writer->modules);
	array_fini(&writer->extents);
}

/* Set *ID to the number of KEY in POOL, from 1. Return whether KEY is new. */
static bool is_new(struct map *pool, const void *key, size_t size, uint64_t *id)
{
	size_t known = pool->count;
	const struct pooled *item = pool_intern(pool, key, size);

	no_memory_unless(item);
	*id = item ? item->number + 1 : 0;
	return *id > known;
}

static uint64_t text_index(struct writer *writer, struct text *printable)
{
	uint64_t id;

	if (is_new(&writer->strings, text_string(printable), printable->length,
		   &id))
		protobuf_move(&writer->out, PROFILE_STRING, printable);
	return id - 1;
}

static uint64_t string_index(struct writer *writer, const char *string)
{
	AUTO_TEXT struct text printable = { 0 };

	text_add_printable(&printable, string ?: "");
	return text_index(writer, &printable);
}

static uint64_t function_id(struct writer *writer,
			    const struct profile_frame *frame)
{
	AUTO_TEXT struct text name = { 0 };
	AUTO_TEXT struct text message = { 0 };
	uint64_t id;

	profile_write_name(frame, &name);
	protobuf_number(&message, FUNCTION_NAME, text_index(writer, &name));
	protobuf_number(&message, FUNCTION_FILE,
			string_index(writer, frame->file));
	if (is_new(&writer->functions, text_string(&message), message.length,
		   &id)) {
		protobuf_number(&message, FUNCTION_ID, id);
		protobuf_move(&writer->out, PROFILE_FUNCTION, &message);
	}
	return id;
}

static uint64_t mapping_id(struct writer *writer,
			   const struct profile_frame *frame)
{
	uint64_t bias = frame->pc - frame->offset;
	uint64_t key[] = { (uintptr_t)frame->module, bias };
	uint64_t id;

	if (!frame->module)
		return 0;
	if (is_new(&writer->modules, key, sizeof(key), &id))
		no_memory_unless(
			array_add(&writer->extents,
				  (struct extent){ frame->module, bias, 0 }));
	if (id - 1 < writer->extents.count &&
	    frame->pc >= writer->extents.items[id - 1].limit)
		writer->extents.items[id - 1].limit = frame->pc + 1;
	return id;
}

/* FRAMES are the COUNT functions at one address. */
static uint64_t location_id(struct writer *writer,
			    const struct profile_frame *const *frames,
			    size_t count)
{
	AUTO_TEXT struct text message = { 0 };
	AUTO_TEXT struct text line = { 0 };
	uint64_t id;

	if (!is_new(&writer->locations, frames,
		    count * sizeof(struct profile_frame *), &id))
		return id;
	protobuf_number(&message, LOCATION_ID, id);
	protobuf_number(&message, LOCATION_MAPPING,
			mapping_id(writer, frames[0]));
	protobuf_number(&message, LOCATION_ADDRESS, frames[0]->pc);
	for (size_t i = 0; i < count; i++) {
		protobuf_number(&line, LINE_FUNCTION,
				function_id(writer, frames[i]));
		protobuf_number(&line, LINE_NUMBER, frames[i]->line);
		protobuf_move(&message, LOCATION_LINE, &line);
	}
	protobuf_move(&writer->out, PROFILE_LOCATION, &message);
	return id;
}

static void write_sample(struct writer *writer, const struct profile *profile,
			 const struct profile_stack *stack)
{
	AUTO_TEXT struct text message = { 0 };
	AUTO_TEXT struct text list = { 0 };

	for (size_t i = 0, first = 0; i < stack->depth; i++) {
		if (stack->frames[i]->inlined && i + 1 < stack->depth)
			continue;
		protobuf_varint(&list,
				location_id(writer, stack->frames + first,
					    i + 1 - first));
		first = i + 1;
	}
	protobuf_move(&message, SAMPLE_LOCATIONS, &list);
	for (unsigned kind = 0; kind < profile->kind_count; kind++)
		protobuf_varint(&list, kind == stack->kind ? stack->weight : 0);
	protobuf_move(&message, SAMPLE_VALUES, &list);
	protobuf_move(&writer->out, PROFILE_SAMPLE, &message);
}

static void write_mappings(struct writer *writer, bool of_programs)
{
	AUTO_TEXT struct text message = { 0 };

	array_each (extent, &writer->extents) {
		if (of_programs != (extent->module[0] == '/' &&
				    !strstr(path_name(extent->module), ".so")))
			continue;
		protobuf_number(&message, MAPPING_ID,
				extent - writer->extents.items + 1);
		protobuf_number(&message, MAPPING_START, extent->start);
		protobuf_number(&message, MAPPING_LIMIT, extent->limit);
		protobuf_number(&message, MAPPING_FILE,
				string_index(writer, extent->module));

		/* These tell pprof not to look for the file. */
		for (unsigned field = MAPPING_HAS_FUNCTIONS;
		     field <= MAPPING_HAS_INLINE_FRAMES; field++)
			protobuf_number(&message, field, true);
		protobuf_move(&writer->out, PROFILE_MAPPING, &message);
	}
}

static void write_kinds(struct writer *writer, const struct profile *profile)
{
	AUTO_TEXT struct text message = { 0 };

	for (unsigned i = 0; i < profile->kind_count; i++) {
		protobuf_number(&message, TYPE_NAME,
				string_index(writer, profile->kinds[i].name));
		protobuf_number(&message, TYPE_UNIT,
				string_index(writer, profile->kinds[i].unit));
		protobuf_move(&writer->out, PROFILE_SAMPLE_TYPE, &message);
	}
	protobuf_number(&writer->out, PROFILE_DEFAULT_TYPE,
			string_index(writer, profile->kinds[0].name));
}

void profile_write_pprof(const struct profile *profile, struct text *out)
{
	CLEANUP(writer_fini) struct writer writer = { 0 };

	string_index(&writer, ""); /* the table must start with it */
	write_kinds(&writer, profile);
	protobuf_number(&writer.out, PROFILE_DURATION, profile->duration_ns);
	protobuf_number(&writer.out, PROFILE_COMMENT,
			string_index(&writer, profile->title));
	array_each (stack, &profile->stacks)
		write_sample(&writer, profile, *stack);

	/* pprof takes the first mapping for the program. */
	write_mappings(&writer, true);
	write_mappings(&writer, false);
	gzip_write(&writer.out, out);
}
