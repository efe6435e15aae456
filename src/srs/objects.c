/*
 * Two of SRS's objects that explain a finding: an error, and a viewer's queue.
 */
#include "base/errno_name.h"
#include "debuginfo/types.h"
#include "srs/state.h"

enum { WRAPPINGS_MAX = 16, FRAMES_SEARCH_MAX = 1 << 15 };

static struct srs *find_srs(struct identities *identities,
			    const struct coro *coro)
{
	return identities_get_label(identities, coro).name ? identities->srs
							   : NULL;
}

static void find_error_paths(struct srs *srs)
{
	const struct fields *fields = &srs->fields;
	Dwarf_Die class;

	srs->error.is_known = true;
	if (!type_find_class(fields->module, "SrsCplxError", &class))
		return;
	srs->error.message = fields_find(fields, &class, "msg", "");
	srs->error.wrapped = fields_find(fields, &class, "wrapped", "");
	srs->error.number = fields_find(fields, &class, "rerrno", "");
}

bool srs_describe_error(struct identities *identities,
			const struct coro *zombie, struct text *out)
{
	struct srs *srs = find_srs(identities, zombie);
	uint64_t number = 0;
	uint64_t error = 0;
	int depth = 0;

	if (!srs ||
	    !coro_read_result(&identities->snapshot->runtime, zombie, &error) ||
	    !error)
		return false;
	if (!srs->error.is_known)
		find_error_paths(srs);
	for (const char *message;
	     depth < WRAPPINGS_MAX &&
	     (message =
		      fields_string(&srs->fields, &srs->error.message, error));
	     depth++) {
		text_add_between(out, depth ? ": " : "", message, "");
		number = fields_number(&srs->fields, &srs->error.number, error);
		error = fields_number(&srs->fields, &srs->error.wrapped, error);
	}
	text_add_between(out, " (errno ", errno_name((int)number), ")");
	return depth;
}

/* Only a local variable of the coroutine that sends points to its consumer. */
static uint64_t find_consumer(struct identities *identities,
			      const struct coro *coro, const char **class)
{
	struct target *target = identities->snapshot->runtime.target;
	uint64_t word;

	identities->types.target = target;
	for (uint64_t at = coro_frames_base(coro);
	     at > coro->sp && coro_frames_base(coro) - at < FRAMES_SEARCH_MAX &&
	     target_read_word(target, at, &word);
	     at -= target->arch->word_size) {
		const struct dynamic_type *type =
			dynamic_type_at(&identities->types, word);

		if (type && string_is_any(type->name, "SrsLiveConsumer",
					  "SrsConsumer")) {
			*class = type->name;
			return word + type->to_top;
		}
	}
	return 0;
}

void srs_describe_queue(struct identities *identities, const struct coro *coro,
			struct text *out)
{
	struct srs *srs = find_srs(identities, coro);
	const char *name = NULL;
	uint64_t consumer = srs ? find_consumer(identities, coro, &name) : 0;
	Dwarf_Die class;

	if (!consumer || !type_find_class(srs->fields.module, name, &class))
		return;

	const struct fields *fields = &srs->fields;
	struct member_path count =
		fields_find(fields, &class, "queue.msgs.count", "");
	struct member_path start =
		fields_find(fields, &class, "queue.av_start_time", "");
	struct member_path end =
		fields_find(fields, &class, "queue.av_end_time", "");
	uint64_t messages = fields_number(fields, &count, consumer);
	int64_t span = (int64_t)(fields_number(fields, &end, consumer) -
				 fields_number(fields, &start, consumer));

	if (!count.found)
		return;
	text_printf(out, "; SRS has %" PRIu64 " message%s", messages,
		    plural(messages));
	if (messages && span > 0) {
		text_add(out, ", or ");
		text_add_elapsed(out, span);
		text_add(out, " of the stream,");
	}
	text_add(out, " queued for it");
}
