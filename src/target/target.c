#include "target/target.h"

#include "base/util.h"

struct target *target_new(struct caveats *caveats, struct error *err)
{
	struct target *target = calloc(1, sizeof(*target));

	if (target)
		target->caveats = caveats;
	else
		error_no_memory(err);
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
		target->not_code = target->arch->has_thumb;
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
	array_sort(&target->modules, array_by_address);
	return true;
}

const struct module *target_module_at(const struct target *target,
				      uint64_t address)
{
	const struct module *module = array_floor(&target->modules, address);

	return module && address < module->end ? module : NULL;
}

const struct module *target_program(const struct target *target)
{
	array_each (module, &target->modules)
		if (module->is_program)
			return module;
	return NULL;
}

bool target_read(struct target *target, uint64_t address, void *buffer,
		 size_t size)
{
	struct memory *memory = target->memory;
	uint8_t *to = buffer;

	while (size) {
		struct target_block *block = target_block_for(target, address);
		size_t offset = address % TARGET_BLOCK_SIZE;

		if (block->address != address - offset || !block->size) {
			block->address = address - offset;
			block->size =
				memory->read(memory, block->address,
					     block->bytes, TARGET_BLOCK_SIZE);
		}
		/* A core may hold part of a block without its start. */
		if (offset >= block->size)
			return memory->read(memory, address, to, size) == size;

		size_t part = block->size - offset;

		if (part > size)
			part = size;
		memcpy(to, block->bytes + offset, part);
		to += part;
		address += part;
		size -= part;
	}
	return true;
}

void target_forget(struct target *target)
{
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
	size_t size = target->arch->word_size;
	uint8_t bytes[sizeof(*out)];

	if (!target_module_at(target, address) ||
	    (!target_read(target, address, bytes, size) &&
	     !target_read_code(target, address, bytes, size)))
		return false;
	*out = target_word(target, bytes);
	return true;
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

bool target_is_sanitized(const struct target *target)
{
	struct symbol symbol;

	array_each (module, &target->modules)
		if (string_starts(path_name(module->path), "libasan.") ||
		    (module->is_program &&
		     module_symbol_named(module, "__asan_init", &symbol)))
			return true;
	return false;
}
