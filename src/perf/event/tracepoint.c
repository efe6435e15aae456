#include "perf/event/tracepoint.h"

#include "config.h"

#ifdef HAVE_LIBTRACEEVENT

#include "base/bytes.h"
#include "base/text.h"
#include "perf/event/tracefs.h"

#include <event-parse.h>

enum { FORMAT_MAX = 1 << 18 };

static const bool big_endian = __BYTE_ORDER == __BIG_ENDIAN;

struct tracepoint {
	struct tep_handle *parser;
	struct tep_event *format; /* the parser's */
};

static bool read_format(const struct event *event, struct text *format,
			struct error *err)
{
	if (!event->tracepoint)
		return error_usage(
			err,
			"only a tracepoint has fields; name one as SUBSYSTEM:NAME");

	bool denied;
	AUTO_CLOSE int root = tracefs_open(&denied, err);
	AUTO_FREE char *file = malloc(FORMAT_MAX);

	if (root < 0)
		return false;
	if (!file)
		return error_no_memory(err);
	if (!sysfs_read(root, file, FORMAT_MAX, "events/%s/format",
			event->tracepoint))
		return error_set(err, "cannot read its format in tracefs: %m");

	/* Drop the last line: it is C code, which the library may reject. */
	const char *end = strstr(file, "\nprint fmt:");

	text_add_bytes(format, file, end ? (size_t)(end - file) : strlen(file));
	text_add(format, "\nprint fmt: \"\"\n");
	return !format->failed || error_no_memory(err);
}

static bool parse(struct tracepoint *tracepoint, const struct event *event,
		  struct error *err)
{
	AUTO_TEXT struct text format = { 0 };

	if (!read_format(event, &format, err))
		return false;
	tep_set_loglevel(TEP_LOG_NONE);
	tracepoint->parser = tep_alloc();
	if (!tracepoint->parser)
		return error_no_memory(err);
	return tep_parse_format(tracepoint->parser, &tracepoint->format,
				format.data, format.length, "") == 0 ||
	       error_set(
		       err,
		       "libtraceevent cannot parse its format; a newer version may");
}

struct tracepoint *tracepoint_new(const struct event *event, struct error *err)
{
	struct tracepoint *tracepoint = calloc(1, sizeof(*tracepoint));

	if (tracepoint ? parse(tracepoint, event, err) : error_no_memory(err))
		return tracepoint;
	error_prefix(err, "fields of %s", event->name);
	tracepoint_free(tracepoint);
	return NULL;
}

void tracepoint_free(struct tracepoint *tracepoint)
{
	if (tracepoint && tracepoint->parser)
		tep_free(tracepoint->parser);
	free(tracepoint);
}

struct span {
	size_t offset, length;
};

static bool fits(const struct span *span, size_t size)
{
	return span->offset <= size && span->length <= size - span->offset;
}

/* Find FIELD's value, if it is within RAW. */
static bool locate(const struct tep_format_field *field, const uint8_t *raw,
		   size_t size, struct span *span)
{
	*span = (struct span){ (unsigned)field->offset, (unsigned)field->size };
	if (!fits(span, size))
		return false;
	if (!(field->flags & TEP_FIELD_IS_DYNAMIC)) {
		/* An array of no size takes the rest of the record. */
		span->length = span->length ?: size - span->offset;
		return true;
	}
	if (span->length != 4)
		return false;

	uint64_t place = bytes_load(raw + span->offset, 4, big_endian);
	size_t base =
		string_starts(field->type, "__rel_loc") ? span->offset + 4 : 0;

	*span = (struct span){ base + (place & 0xffff), place >> 16 };
	return fits(span, size);
}

/* The library also marks arrays of u8 as strings, so check the type. */
static bool is_string(const struct tep_format_field *field)
{
	return (field->flags & TEP_FIELD_IS_STRING) &&
	       strstr(field->type, "char") &&
	       !strstr(field->type, "unsigned") && !strchr(field->type, '*');
}

static bool is_number(const struct tep_format_field *field)
{
	return !(field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
	       field->size >= 1 && field->size <= 8;
}

void tracepoint_each_field(const struct tracepoint *tracepoint,
			   const uint8_t *raw, size_t size,
			   tracepoint_visit *visit, void *context)
{
	AUTO_TEXT struct text text = { 0 };

	for (const struct tep_format_field *field =
		     tracepoint->format->format.fields;
	     field; field = field->next) {
		struct tracepoint_field value = { .name = field->name };
		struct span span;

		if (!locate(field, raw, size, &span))
			continue;

		const uint8_t *bytes = raw + span.offset;
		size_t length = span.length;

		text_clear(&text);
		if (is_number(field)) {
			value.is_address = field->flags & TEP_FIELD_IS_POINTER;
			value.is_signed = !value.is_address &&
					  (field->flags & TEP_FIELD_IS_SIGNED);
			value.number = bytes_load(bytes, length, big_endian);
			if (value.is_signed)
				value.number =
					bytes_sign_extend(value.number, length);
		} else if (is_string(field)) {
			text_add_bytes(&text, bytes, length);
			value.string = text_string(&text);
		} else {
			for (size_t i = 0; i < length; i++)
				text_printf(&text, "%02x", bytes[i]);
			value.string = text_string(&text);
		}
		visit(context, &value);
	}
}

#else

struct tracepoint *tracepoint_new(const struct event *event, struct error *err)
{
	error_set(err,
		  "for the fields of %s, install libtraceevent-dev and rebuild "
		  "stplugin",
		  event->name);
	return NULL;
}

void tracepoint_free(struct tracepoint *tracepoint)
{
	(void)tracepoint;
}

void tracepoint_each_field(const struct tracepoint *tracepoint,
			   const uint8_t *raw, size_t size,
			   tracepoint_visit *visit, void *context)
{
	(void)tracepoint, (void)raw, (void)size, (void)visit, (void)context;
}

#endif
