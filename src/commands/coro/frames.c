#include "commands/coro/frames.h"

#include "commands/coro/recursion.h"
#include "debuginfo/demangle.h"
#include "output/style.h"

static void write_module_offset(const struct site *site, struct text *out)
{
	text_add_between(out, "", path_name(site->module->path), "+");
	text_add_hex(out, site->pc - site->module->bias);
}

void frames_write_address(const struct site *site, struct text *out)
{
	style_add_address(out, site->pc);
	text_add(out, " <");
	if (site->symbol.name) {
		AUTO_TEXT struct text plain = { 0 };

		style_add(out, STYLE_FUNCTION,
			  demangle_symbol(site->symbol.name, &plain)
				  ? text_string(&plain)
				  : site->symbol.name);
		text_add(out, "+");
		text_add_decimal(out, site->pc - site->symbol.address);
	} else if (site->module) {
		write_module_offset(site, out);
	} else {
		text_add(out, "??");
	}
	text_add(out, ">");
}

void frames_write_place(const struct site *site,
			const struct source_place *place, struct text *out)
{
	if (site->rules.signal_frame) {
		text_add(out, "<signal handler called>");
		return;
	}
	if (place->function)
		style_add(out, STYLE_FUNCTION, place->function);
	else if (site->module)
		write_module_offset(site, out);
	else
		text_add(out, "??");

	if (place->file) {
		text_add(out, " at ");
		style_add(out, STYLE_FILE, place->file);
		if (place->line) {
			text_add(out, ":");
			text_add_decimal(out, place->line);
		}
	} else if (place->function && !site->module->is_program) {
		text_add_between(out, " from ", path_name(site->module->path),
				 "");
	}
}

struct frame_range frames_select(size_t total, long count)
{
	size_t wanted = count < 0 ? -(size_t)count : (size_t)count;

	if (!count || wanted >= total)
		return (struct frame_range){ 0, total };
	return count > 0 ? (struct frame_range){ 0, wanted }
			 : (struct frame_range){ total - wanted, total };
}

/* Apply COUNT to the frames of STACK, inlined ones included. */
static bool select_places(const struct stack *stack, long count,
			  struct frame_range *out)
{
	size_t total = 0;

	for (size_t i = 0; i < stack->depth; i++) {
		const struct source_places *places =
			site_places(stack->sites[i]);

		if (!places)
			return no_memory_note();
		total += places->list.count;
	}
	*out = frames_select(total, count);
	return true;
}

static bool range_has(struct frame_range range, size_t level)
{
	return level >= range.first && level < range.end;
}

void frames_write_repeats(size_t first, size_t last, size_t repeats,
			  struct text *out)
{
	if (first == last)
		text_printf(out, "    ... frame #%zu", first);
	else
		text_printf(out, "    ... frames #%zu to #%zu", first, last);
	text_printf(out, " repeated %zu times\n", repeats);
}

static void write_frame(const struct site *site,
			const struct source_place *place, size_t level,
			struct text *out)
{
	text_add(out, "#");
	text_add_decimal(out, level);
	text_add(out, level < 10 ? "  " : " ");
	style_add_address(out, site->pc);
	text_add(out, " in ");
	frames_write_place(site, place, out);
	text_add(out, place->inlined ? " (inlined)\n" : "\n");
}

void frames_write(const struct stack *stack, long count, const char *indent,
		  struct text *out)
{
	struct frame_range range = { 0 };
	size_t level = 0;

	if (!select_places(stack, count, &range))
		return;
	for (size_t i = 0; i < stack->depth;) {
		struct site *const *sites = stack->sites + i;
		/* With a COUNT, print just those frames, and fold nothing. */
		struct fold fold =
			fold_next(sites, count ? 1 : stack->depth - i,
				  sizeof(struct site *));
		size_t first = level;

		for (size_t j = 0; j < fold.size; j++) {
			array_each (place, &sites[j]->places.list) {
				if (!range_has(range, level++))
					continue;
				text_add(out, indent);
				write_frame(sites[j], place, level - 1, out);
			}
		}
		if (fold.repeats) {
			text_add(out, indent);
			frames_write_repeats(first, level - 1, fold.repeats,
					     out);
		}
		level += (level - first) * fold.repeats;
		i += fold.size * (fold.repeats + 1);
	}
}

static void emit_frame(const char *key, struct profile_frame frame,
		       struct emitter *to)
{
	emit_object(to, key);
	emit_address_if(to, "pc", frame.pc || !frame.function, frame.pc);
	emit_string(to, "function", frame.function);
	emit_string(to, "file", frame.file);
	emit_known_integer(to, "line", frame.line);
	emit_bool(to, "inlined", frame.inlined);
	emit_bool(to, "signal", frame.signal);
	emit_string(to, "module",
		    frame.module ? path_name(frame.module) : NULL);
	emit_address_if(to, "offset", frame.module, frame.offset);
	emit_end(to);
}

void frames_emit_place(const char *key, const struct site *site,
		       const struct source_place *place, struct emitter *to)
{
	if (place)
		emit_frame(key, profile_frame_at(site, place), to);
	else
		emit_null(to, key);
}

void frames_emit_list(const struct profile_frame *const *frames, size_t count,
		      struct emitter *to)
{
	emit_array(to, "frames");
	for (size_t i = 0; i < count; i++)
		emit_frame(NULL, *frames[i], to);
	emit_end(to);
}

void frames_emit(const struct stack *stack, long count, struct emitter *to)
{
	struct frame_range range = { 0 };
	size_t level = 0;

	if (!select_places(stack, count, &range))
		return;
	emit_array(to, "frames");
	for (size_t i = 0; i < stack->depth; i++)
		array_each (place, &stack->sites[i]->places.list)
			if (range_has(range, level++))
				frames_emit_place(NULL, stack->sites[i], place,
						  to);
	emit_end(to);
}
