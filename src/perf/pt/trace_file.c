#include "perf/pt/trace_file.h"

#include "base/file.h"
#include "perf/pt/saved_modules.h"

#include <limits.h>

static const char MAGIC[16] = "stplugin:trace\n";

enum {
	VERSION = 1,
	WORD = sizeof(uint64_t),
	CHECKSUM_AT = sizeof(MAGIC) + WORD,
	BODY_AT = CHECKSUM_AT + WORD,
	MODULES_MAX = 4096,
	FILE_SIZE_MAX = INT32_MAX,
};

struct parser {
	struct cursor from;
	struct capture *capture;
	struct module_finder *finder;
};

/* FNV-1a. */
static uint64_t checksum(const void *file, size_t size)
{
	uint64_t sum = 0xcbf29ce484222325;

	for (size_t i = BODY_AT; i < size; i++)
		sum = (sum ^ ((const uint8_t *)file)[i]) * 0x100000001b3;
	return sum;
}

static void put(struct text *out, uint64_t word)
{
	text_add_uint(out, WORD, false, word);
}

static void put_blob(struct text *out, const void *bytes, size_t size)
{
	put(out, size);
	if (size)
		text_add_bytes(out, bytes, size);
}

static void put_path(struct text *out, const char *path)
{
	put_blob(out, path, path ? strlen(path) : 0);
}

/* A module with no path or no build ID cannot be found again, so embed it. */
static void put_module(struct text *out, const struct module *module)
{
	const struct image *image = module->image;
	bool whole =
		image->elf && (*module->path != '/' || !image->build_id_size);
	size_t size = 0;
	const char *file = whole ? elf_rawfile(image->elf, &size) : NULL;

	put(out, module->start);
	put(out, module->end);
	put_path(out, module->path);
	put_path(out, module->debug ? image_path(module->debug) : NULL);
	put_blob(out, image->build_id, image->build_id_size);
	put_blob(out, file, size);
}

static void put_stream(struct text *out, const struct aux_stream *stream)
{
	put(out, stream->tid);
	put(out, stream->overwritten);
	put(out, stream->marks.count);
	array_each (mark, &stream->marks) {
		put(out, mark->time);
		put(out, mark->number);
		put(out, mark->coroutine);
	}
	put_blob(out, stream->bytes.data, stream->bytes.length);
}

void trace_file_write(const struct capture *capture, struct text *out)
{
	text_add_bytes(out, MAGIC, sizeof(MAGIC));
	put(out, VERSION);
	put(out, 0);
	put(out, capture->source);
	put(out, capture->cpu);
	put(out, capture->switch_at);
	put(out, capture->listed_after_trace);
	put(out, capture->target->modules.count);
	array_each (module, &capture->target->modules)
		put_module(out, module);
	put(out, capture->coroutines.count);
	array_each (known, &capture->coroutines) {
		put(out, known->address);
		put(out, known->start);
		put(out, known->kind);
	}
	put(out, capture->streams.list.count);
	array_each (stream, &capture->streams.list)
		put_stream(out, stream);
	if (!out->failed)
		bytes_store(out->data + CHECKSUM_AT, WORD, false,
			    checksum(out->data, out->length));
}

static uint64_t take(struct parser *parser)
{
	return cursor_uint(&parser->from, WORD);
}

static uint64_t take_up_to(struct parser *parser, uint64_t max)
{
	uint64_t word = take(parser);

	parser->from.failed |= word > max;
	return parser->from.failed ? 0 : word;
}

static uint64_t bytes_left(const struct parser *parser)
{
	return parser->from.end - parser->from.at;
}

static struct saved_blob take_blob(struct parser *parser, uint64_t max)
{
	uint64_t size = take_up_to(parser, max);
	const uint8_t *bytes = cursor_take(&parser->from, size);

	return bytes ? (struct saved_blob){ bytes, size }
		     : (struct saved_blob){ (const uint8_t *)"", 0 };
}

/* The embedded FILE, or else the one on disk, or else an empty placeholder. */
static struct image *find_image(struct parser *parser, const char *path,
				struct saved_blob id, struct saved_blob file,
				uint64_t size, struct error *err)
{
	char *copy = file.size ? malloc(file.size) : NULL;
	struct image *image =
		copy ? image_from_bytes(memcpy(copy, file.bytes, file.size),
					file.size, err)
		     : module_finder_open(parser->finder, path, id, false);

	return image ?: image_absent(size, err);
}

static void take_path(struct parser *parser, char path[PATH_MAX])
{
	struct saved_blob blob = take_blob(parser, PATH_MAX - 1);

	memcpy(path, blob.bytes, blob.size);
	path[blob.size] = '\0';
}

static bool take_module(struct parser *parser, struct error *err)
{
	struct target *target = parser->capture->target;
	uint64_t start = take(parser);
	uint64_t end = take(parser);
	char path[PATH_MAX];
	char debug_path[PATH_MAX];

	take_path(parser, path);
	take_path(parser, debug_path);

	struct saved_blob id = take_blob(parser, UINT8_MAX);
	struct saved_blob file = take_blob(parser, UINT64_MAX);

	if (parser->from.failed)
		return true;

	struct image *image =
		find_image(parser, path, id, file, end - start, err);
	uint64_t text = image ? start + image->text - image->start : 0;

	if (!image || !target_add_image(target, image, path, text, false, err))
		return false;

	struct image *debug = *debug_path
				      ? module_finder_open(parser->finder,
							   debug_path, id, true)
				      : NULL;

	return !debug ||
	       target_add_image(target, debug, path, text, false, err);
}

static bool take_coroutine(struct parser *parser, struct error *err)
{
	struct known_coroutine known;

	known.address = take(parser);
	known.start = take(parser);
	known.kind = take_up_to(parser, CORO_IDLE);
	return array_add(&parser->capture->coroutines, known) ||
	       error_no_memory(err);
}

/* The packets come last, so a truncated file still has some of them. */
static bool take_stream(struct parser *parser, struct error *err)
{
	struct aux_stream *stream = aux_streams_add(
		&parser->capture->streams, (int)take_up_to(parser, INT_MAX));

	if (!stream)
		return error_no_memory(err);
	stream->overwritten = take_up_to(parser, INT64_MAX);
	for (uint64_t left = take(parser); left && !parser->from.failed;
	     left--) {
		struct switch_mark mark;

		mark.time = take(parser);
		mark.number = take(parser);
		mark.coroutine = take(parser);
		if (!array_add(&stream->marks, mark))
			return error_no_memory(err);
	}

	uint64_t size = take(parser);
	uint64_t present = MIN(size, bytes_left(parser));
	const uint8_t *bytes = cursor_take(&parser->from, present);

	if (bytes)
		text_add_bytes(&stream->bytes, bytes, present);
	if (present < size)
		text_add(&stream->bytes, AUX_HISTORY_GAP);
	return !stream->bytes.failed || error_no_memory(err);
}

static bool take_body(struct parser *parser, struct error *err)
{
	struct capture *capture = parser->capture;

	capture->source = take_up_to(parser, SOURCE_STEP);
	capture->cpu = take_up_to(parser, UINT32_MAX);
	capture->switch_at = take(parser);
	capture->listed_after_trace = take_up_to(parser, true);
	for (uint64_t left = take_up_to(parser, MODULES_MAX); left; left--)
		if (!take_module(parser, err))
			return false;
	for (uint64_t left = take(parser); left && !parser->from.failed; left--)
		if (!take_coroutine(parser, err))
			return false;
	array_sort(&capture->coroutines, array_by_address);
	for (uint64_t left = take_up_to(parser, TABLE_AUX_THREADS_MAX);
	     left && cursor_more(&parser->from); left--)
		if (!take_stream(parser, err))
			return false;
	return (capture->streams.list.count &&
		capture->streams.list.items->bytes.length) ||
	       !parser->from.failed ||
	       error_set(err, "it is damaged or cut short before its packets");
}

bool trace_file_parse(struct capture *capture, const void *bytes, size_t size,
		      view_attach *attach, struct warnings *warnings,
		      struct error *err)
{
	CLEANUP(module_finder_fini)
	struct module_finder finder = { .attach = attach };
	struct parser parser = {
		.from = { .at = bytes, .end = (const uint8_t *)bytes + size },
		.capture = capture,
		.finder = &finder,
	};
	const uint8_t *magic = cursor_take(&parser.from, sizeof(MAGIC));
	uint64_t version = take(&parser);

	if (!version || memcmp(magic, MAGIC, sizeof(MAGIC)) != 0)
		return error_set(err, "it is not from `pmu_trace --save`");
	if (version != VERSION)
		return error_set(err,
				 "it has version %" PRIu64
				 ", which needs a later stplugin",
				 version);
	if (take(&parser) != checksum(bytes, size))
		warnings_add_damage(warnings,
				    "the file has changed since it was "
				    "saved, so any of this may be wrong");
	capture->owns_target = true;
	capture->target = target_new(warnings, err);
	return capture->target && take_body(&parser, err);
}

bool trace_file_read(struct capture *capture, const char *path,
		     view_attach *attach, struct warnings *warnings,
		     struct error *err)
{
	struct stat status;
	AUTO_CLOSE int fd = file_open_regular(path, &status, err);
	char start[sizeof(MAGIC)] = "";

	if (fd < 0)
		return false;

	/* Do not read all of a core that was named by mistake. */
	file_read_at(fd, 0, start, sizeof(start));

	bool is_trace = memcmp(start, MAGIC, sizeof(MAGIC)) == 0;

	if (is_trace && status.st_size > FILE_SIZE_MAX)
		return error_set(
			err, "%s is larger than 2 GiB, the limit for a trace",
			path);

	size_t size = is_trace ? status.st_size : 0;
	AUTO_FREE void *bytes = malloc(size + 1);

	if (!bytes)
		return error_no_memory(err);
	return trace_file_parse(capture, bytes,
				file_read_at(fd, 0, bytes, size), attach,
				warnings, err) ||
	       error_wrap(err, "%s", path);
}
