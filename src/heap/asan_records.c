#include "heap/asan_records.h"

enum {
	FRAMES_MAX = 255,
	TAG_MAX = 2,
};

/* A statically linked sanitizer can be recognised only by its symbols. */
static bool is_sanitizer_symbol(const char *symbol)
{
	static const char *const parts[] = { "__asan",	       "__sanitizer",
					     "__lsan",	       "__ubsan",
					     "__interception", "AtExitStack" };

	for (size_t i = 0; symbol && i < COUNT_OF(parts); i++)
		if (strstr(symbol, parts[i]))
			return true;
	return false;
}

/* A header is a tag above a count. Before LLVM 14, each has 32 bits. */
static uint64_t count_of_frames(uint64_t header)
{
	uint64_t tag = header >> 32 ? header >> 32 : header >> 8;
	uint64_t count = header >> 32 ? (uint32_t)header : (uint8_t)header;

	return tag <= TAG_MAX && count <= FRAMES_MAX ? count : 0;
}

/*
 * The sanitizer stores the backtrace of each malloc and free: a count, then
 * frames that start in its own code. Without frame pointers, the later frames
 * are arbitrary words from the stack, which may look like references.
 */
static bool is_in_backtrace(struct address_map *map, uint64_t address)
{
	uint64_t word = map->target->arch->word_size;
	struct symbol function;
	uint64_t header;
	uint64_t pc;

	for (uint64_t back = 2;
	     back <= FRAMES_MAX &&
	     address_map_word(map, address - back * word, &header);
	     back++)
		if (count_of_frames(header) >= back &&
		    address_map_word(map, address - (back - 1) * word, &pc) &&
		    target_module_at(map->target, pc) == map->sanitizer &&
		    module_symbol_at(map->sanitizer, pc, &function))
			return true;
	return false;
}

bool asan_records_hold(struct address_map *map, const struct place *place,
		       uint64_t address)
{
	if (!map->sanitizer)
		return false;
	if (place->module)
		return place->module == map->sanitizer &&
		       (!place->module->is_program ||
			is_sanitizer_symbol(place->symbol));
	return place->chunk.state == CHUNK_NONE &&
	       is_in_backtrace(map, address);
}
