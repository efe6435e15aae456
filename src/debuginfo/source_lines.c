#include "debuginfo/source_lines.h"

#include "base/headroom.h"
#include "debuginfo/demangle.h"

#include <dwarf.h>
#include <errno.h>

enum {
	INLINE_DEPTH_MAX = 128,
	/* Bytes that libdw allocates for each byte of a line table, at most. */
	ROW_COST = 160,
};

/* Look also in DIE's declaration, and in the function that was inlined. */
static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* Name a file as it was given to the compiler, which is how GDB shows it. */
static const char *relative_to_unit(Dwarf_Die *unit, const char *file)
{
	const char *directory = string_attribute(unit, DW_AT_comp_dir);

	if (directory && string_starts(file, directory) &&
	    file[strlen(directory)] == '/' &&
	    !string_is(dwarf_diename(unit), file))
		return file + strlen(directory) + 1;
	return file;
}

/*
 * FUNCTION or SYMBOL may be NULL. The symbol helps with C++ functions that
 * are not external, for which DWARF has only the bare name.
 */
static bool name_function(Dwarf_Die *function, const char *symbol, char **out)
{
	const char *linkage = NULL;
	const char *name = NULL;
	struct text text = { 0 };

	if (function) {
		name = string_attribute(function, DW_AT_name);
		linkage = string_attribute(function, DW_AT_linkage_name)
				  ?: string_attribute(function,
						      DW_AT_MIPS_linkage_name);
	}
	if (!demangle_symbol(linkage ?: symbol, &text))
		text_add(&text, name ?: symbol ?: "");
	*out = text.data;
	return !text.failed;
}

/* Fill CHAIN with CHAIN[0] and the calls inlined into it, outermost first. */
static size_t find_inlined_calls(Dwarf_Die *chain, uint64_t address)
{
	size_t count = 1;
	Dwarf_Die scope = chain[0];

	for (Dwarf_Die die = { 0 };
	     count < INLINE_DEPTH_MAX && die_next_child(&scope, &die);) {
		int tag = dwarf_tag(&die);

		if ((tag != DW_TAG_inlined_subroutine &&
		     tag != DW_TAG_lexical_block) ||
		    dwarf_haspc(&die, address) != 1)
			continue;
		if (tag == DW_TAG_inlined_subroutine)
			chain[count++] = die;
		scope = die;
		die = (Dwarf_Die){ 0 };
	}
	return count;
}

/* The size of UNIT's line table, from the word that starts it. */
static uint64_t line_table_size(struct image *image, Dwarf_Die *unit)
{
	Elf_Data *lines = image->lines;
	bool big_endian = image_big_endian(image);
	Dwarf_Word offset;

	if (!lines || !die_number(unit, DW_AT_stmt_list, &offset) ||
	    offset >= lines->d_size || lines->d_size - offset < 4)
		return 0;

	uint64_t size =
		bytes_load((uint8_t *)lines->d_buf + offset, 4, big_endian);

	/* In 64-bit DWARF that word is 0xffffffff, so limit the size. */
	return MIN(size, lines->d_size - offset);
}

/* Have libdw read UNIT's line table. False means no memory. */
static bool read_lines(struct image *image, Dwarf_Die *unit)
{
	Dwarf_Lines *lines;
	size_t count;

	if (!headroom_for(line_table_size(image, unit) * ROW_COST))
		return no_memory_note();

	/* libdw caches a failure, so a lack of memory ruins the image. */
	errno = 0;
	if (dwarf_getsrclines(unit, &lines, &count) == 0 || errno != ENOMEM)
		return true;
	image_mark_incomplete(image);
	return false;
}

static struct source_place place_of_address(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	int line;

	if (!row || dwarf_lineno(row, &line) != 0)
		return (struct source_place){ 0 };
	return (struct source_place){
		.file = relative_to_unit(unit, dwarf_linesrc(row, NULL, NULL)),
		.line = line,
	};
}

static struct source_place place_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
	struct source_place place = { 0 };
	Dwarf_Files *files;
	Dwarf_Word number;

	if (die_number(call, DW_AT_call_line, &number))
		place.line = number;
	if (die_number(call, DW_AT_call_file, &number) &&
	    dwarf_getsrcfiles(unit, &files, NULL) == 0)
		place.file = relative_to_unit(
			unit, dwarf_filesrc(files, number, NULL, NULL));
	return place;
}

static bool add_place(struct source_places *out, struct source_place place,
		      Dwarf_Die *function, const char *symbol)
{
	if (name_function(function, symbol, &place.function) &&
	    array_add(&out->list, place))
		return true;
	free(place.function);
	source_places_fini(out);
	return no_memory_note();
}

bool source_places_init(struct source_places *out, const struct module *module,
			uint64_t address, bool with_dwarf)
{
	struct source_place place = { 0 };
	struct symbol symbol = { 0 };

	*out = (struct source_places){ 0 };
	if (!module)
		return add_place(out, place, NULL, NULL);
	module_symbol_at(module, address, &symbol);

	struct image *image = module_debug_image(module);
	Dwarf_Die chain[INLINE_DEPTH_MAX];
	Dwarf_Die unit;

	address -= module->bias;
	if (!with_dwarf || !unit_at(image, address, &unit) ||
	    !read_lines(image, &unit))
		return add_place(out, place, NULL, symbol.name);
	place = place_of_address(&unit, address);
	if (!unit_function_at(image, &unit, address, &chain[0]))
		return add_place(out, place, NULL, symbol.name);

	for (size_t i = find_inlined_calls(chain, address) - 1; i > 0; i--) {
		place.inlined = true;
		if (!add_place(out, place, &chain[i], NULL))
			return false;
		place = place_of_call(&unit, &chain[i]);
	}
	return add_place(out, place, &chain[0], symbol.name);
}

void source_places_cut(struct source_places *places, const char *function)
{
	for (size_t kept = 1; kept < places->list.count; kept++) {
		if (!string_is(places->list.items[kept].function, function))
			continue;
		while (places->list.count > kept)
			free(places->list.items[--places->list.count].function);
		array_last(&places->list)->inlined = false;
	}
}

void source_places_fini(struct source_places *places)
{
	array_each (place, &places->list)
		free(place->function);
	array_fini(&places->list);
}
