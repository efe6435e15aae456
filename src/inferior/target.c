#include "inferior/target.h"

#include "base/util.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

struct target *target_new(struct warnings *warnings, struct error *err)
{
	struct target *target = calloc(1, sizeof(*target));

	if (!target) {
		error_no_memory(err);
		return NULL;
	}
	target->warnings = warnings;
	target->page_size = TARGET_BLOCK_SIZE;
	return target;
}

void target_free(struct target *target)
{
	if (!target)
		return;
	array_each (module, &target->modules)
		module_fini(module);
	array_fini(&target->modules);
	array_each (mapping, &target->mappings) {
		free(mapping->path);
		free(mapping->source);
	}
	array_fini(&target->mappings);
	free(target->sysroot);
	array_fini(&target->threads);
	if (target->memory)
		target->memory->free(target->memory);
	free(target);
}

bool target_set_abi(struct target *target, const unsigned char *ident,
		    unsigned machine, struct error *err)
{
	target->big_endian = ident[EI_DATA] == ELFDATA2MSB;
	target->arch = arch_find(machine, ident[EI_CLASS], err);
	if (target->arch)
		target->non_address_bits = target->arch->has_thumb;
	return target->arch != NULL;
}

/* GDB lists a module and its separate debug file in either order. */
static void pair_images(struct module *module, struct image *image, char *path,
			bool is_program)
{
	module->is_program |= is_program;
	if (module->image->debug_only && !image->debug_only) {
		image_release(module->debug);
		free(module->path);
		module->debug = module->image;
		module->image = image;
		module->path = path;
		return;
	}
	free(path);
	if (module->debug)
		image_release(image);
	else
		module->debug = image;
}

static void sort_modules(struct target *target)
{
	uint64_t end = 0;

	array_sort(&target->modules, array_by_address);
	array_each (module, &target->modules) {
		module->is_enclosed = module->start < end;
		if (module->end > end)
			end = module->end;
	}
}

bool target_add_image(struct target *target, struct image *image,
		      const char *path, uint64_t text, bool is_program,
		      struct error *err)
{
	uint64_t bias = text - image->text;
	struct module added = {
		.start = image->start + bias,
		.end = image->end + bias,
		.bias = bias,
		.path = strdup(path),
		.is_program = is_program,
		.image = image,
	};

	array_each (module, &target->modules)
		if (added.path && module->image->text + module->bias == text) {
			pair_images(module, image, added.path, is_program);
			return true;
		}
	if (!added.path || !array_add(&target->modules, added)) {
		module_fini(&added);
		return error_no_memory(err);
	}
	sort_modules(target);
	return true;
}

const struct module *target_module_at(const struct target *target,
				      uint64_t address)
{
	const struct module *module = array_floor(&target->modules, address);

	while (module && !module_holds(module, address))
		module = module->is_enclosed ? module - 1 : NULL;
	return module;
}

const struct module *target_program(const struct target *target)
{
	array_each (module, &target->modules)
		if (module->is_program)
			return module;
	return NULL;
}

void target_check_files(const struct target *target)
{
	image_lock();
	array_each (module, &target->modules) {
		struct image *debug = module_debug_image(module);

		if (module->image->starved || debug->starved)
			no_memory_note();
		module->image->starved = debug->starved = false;
		if (image_dwarf_refusal(debug))
			warnings_add(
				target->warnings,
				"the debug information of %s is not used: %s",
				module->path, image_dwarf_refusal(debug));
		if (image_lacks_split_units(debug))
			warnings_add(target->warnings,
				     "the .dwo files of %s are not used: this "
				     "libdw cannot unpack zstd; run `objcopy "
				     "--decompress-debug-sections` on them",
				     module->path);
		if (module->image->symbols.mini_flaw)
			warnings_add(target->warnings,
				     "the MiniDebugInfo of %s is not used: %s",
				     module->path,
				     module->image->symbols.mini_flaw);
	}
	image_unlock();
}

struct image *image_open_under(const char *root, const char *path)
{
	char whole[PATH_MAX];

	if (snprintf(whole, sizeof(whole), "%s%s%s", root, *root ? "/" : "",
		     path) >= PATH_MAX)
		return NULL;
	errno = 0;

	struct image *image = image_open(whole, &(struct error){ 0 });

	if (!image && errno == ENOMEM)
		no_memory_note();
	return image;
}

static size_t fetch(struct target *target, uint64_t address, void *buffer,
		    size_t size)
{
	struct memory *memory = target->memory;
	size_t got = memory->read(memory, address, buffer, size);

	if (memory->record_read)
		memory->record_read(memory, address, got);
	return got;
}

static bool window_holds(const struct target_window *window, uint64_t address)
{
	return address - window->address < window->size;
}

/* The window or the block that has ADDRESS, if any has. */
static struct target_window find_bytes(struct target *target, uint64_t address)
{
	struct memory *memory = target->memory;

	if (window_holds(&target->window, address) ||
	    (memory->find_copy &&
	     memory->find_copy(memory, address, &target->window)))
		return target->window;
	if (memory->uncached)
		return (struct target_window){ 0 };

	uint64_t start = address - address % TARGET_BLOCK_SIZE;
	struct target_block *block =
		&target->blocks[hash_mix(address / TARGET_BLOCK_SIZE) %
				TARGET_BLOCKS];

	if (block->address != start || !block->size) {
		block->address = start;
		block->size =
			fetch(target, start, block->bytes, TARGET_BLOCK_SIZE);
	}
	return (struct target_window){ start, block->size, block->bytes };
}

bool target_read(struct target *target, uint64_t address, void *buffer,
		 size_t size)
{
	uint8_t *to = buffer;

	do {
		struct target_window found = find_bytes(target, address);
		size_t offset = address - found.address;

		/* A core may hold part of a block without its start. */
		if (offset >= found.size)
			return fetch(target, address, to, size) == size;

		size_t part =
			found.size - offset < size ? found.size - offset : size;

		if (part == sizeof(uint64_t))
			memcpy(to, found.bytes + offset, sizeof(uint64_t));
		else
			memcpy(to, found.bytes + offset, part);
		to += part;
		address += part;
		size -= part;
	} while (size);
	return true;
}

bool target_read_now(const struct target *target, uint64_t address,
		     unsigned size, uint64_t *out)
{
	uint8_t bytes[sizeof(*out)];

	if (target->memory->read(target->memory, address, bytes, size) != size)
		return false;
	*out = bytes_load(bytes, size, target->big_endian);
	return true;
}

void target_prefetch(struct target *target, uint64_t start, uint64_t end)
{
	struct memory *memory = target->memory;

	/* A remote target takes long for each call, whatever its size. */
	if (end - start > TARGET_PREFETCH_MAX ||
	    target->kind == TARGET_REMOTE ||
	    (window_holds(&target->window, start) &&
	     window_holds(&target->window, end - 1)) ||
	    (memory->find_copy &&
	     memory->find_copy(memory, end - 1, &target->window)))
		return;
	target->window = (struct target_window){
		start, fetch(target, start, target->focus, end - start),
		target->focus
	};
}

void target_touch(struct target *target, uint64_t start, uint64_t end)
{
	for (uint64_t at = start; at < end;) {
		struct target_window found = find_bytes(target, at);

		if (!window_holds(&found, at))
			return;
		at = found.address + found.size;
	}
}

void target_clear_cache(struct target *target)
{
	target->window.size = 0;
	for (size_t i = 0; i < TARGET_BLOCKS; i++)
		target->blocks[i].size = 0;
}

bool target_read_code(struct target *target, uint64_t address, void *buffer,
		      size_t size)
{
	const struct module *module = target_module_at(target, address);
	const uint8_t *code = module ? image_bytes(module->image,
						   address - module->bias, size)
				     : NULL;

	if (!code)
		return target_read(target, address, buffer, size);
	memcpy(buffer, code, size);
	return true;
}

bool target_read_constant(struct target *target, uint64_t address,
			  uint64_t *out)
{
	const struct module *module = target_module_at(target, address);

	if (!module)
		return false;
	if (target_read_word(target, address, out))
		return true;

	const uint8_t *bytes = image_bytes(
		module->image, address - module->bias, target->arch->word_size);

	if (bytes)
		*out = target_word(target, bytes);
	return bytes != NULL;
}

bool target_read_literal(struct target *target, uint64_t address, size_t limit,
			 struct text *out)
{
	char letter;

	for (size_t i = 0;
	     i < limit && target_read_code(target, address + i, &letter, 1);
	     i++) {
		if (!letter)
			return i > 0;
		text_add_bytes(out, &letter, 1);
		if (out->failed) {
			no_memory_note();
			break;
		}
	}
	return false;
}

bool target_read_string(struct target *target, uint64_t address, char *out,
			size_t size)
{
	uint64_t letter = 1;
	size_t length = 0;

	while (length < size - 1 &&
	       target_read_uint(target, address + length, 1, &letter) && letter)
		out[length++] = (char)letter;
	out[length] = '\0';
	return !letter;
}

const struct module *target_sanitizer(const struct target *target)
{
	struct symbol symbol;

	array_each (module, &target->modules)
		if (string_starts(path_name(module->path), "libasan.") ||
		    string_starts(path_name(module->path),
				  "libclang_rt.asan") ||
		    (module->is_program &&
		     module_symbol_named(module, "__asan_init", &symbol)))
			return module;
	return NULL;
}
