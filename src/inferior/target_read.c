/* Reads of the memory of a target, and their cache. See target.h. */
#include "inferior/target.h"

static size_t fetch(struct target *target, uint64_t address, void *buffer,
		    size_t size)
{
	return target->memory->read(target->memory, address, buffer, size);
}

/* Only what is asked for is recorded, not the whole block around it. */
static void record(struct target *target, uint64_t address, size_t size)
{
	if (target->memory->record_read)
		target->memory->record_read(target->memory, address, size);
}

static bool window_holds(const struct target_window *window, uint64_t address)
{
	return address - window->address < window->size;
}

/* The cached bytes around ADDRESS. They do not reach it if the read failed. */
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
			return !target->memory->find_copy &&
			       fetch(target, address, to, size) == size;

		size_t part = MIN(found.size - offset, size);

		if (found.bytes != target->window.bytes)
			record(target, address, part);
		/* The usual size, as a constant, compiles to one move. */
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

	/*
	 * For a remote target, only the number of calls matters. After a brief
	 * stop, new bytes must not hide those that were copied.
	 */
	if (end - start > TARGET_PREFETCH_MAX ||
	    target->kind == TARGET_REMOTE ||
	    (window_holds(&target->window, start) &&
	     window_holds(&target->window, end - 1)) ||
	    (memory->find_copy &&
	     (memory->find_copy(memory, end - 1, &target->window) ||
	      target->running_now)))
		return;
	target->window = (struct target_window){
		start, fetch(target, start, target->prefetched, end - start),
		target->prefetched
	};
	record(target, start, target->window.size);
}

void target_touch(struct target *target, uint64_t start, uint64_t end)
{
	for (uint64_t at = start; at < end;) {
		struct target_window found = find_bytes(target, at);

		if (!window_holds(&found, at))
			return;
		if (found.bytes != target->window.bytes)
			record(target, at,
			       MIN(end, found.address + found.size) - at);
		at = found.address + found.size;
	}
}

void target_expect(struct target *target, uint64_t start, uint64_t end)
{
	record(target, start, end - start);
}

bool target_read_record(struct target *target, uint64_t address, void *buffer,
			size_t size)
{
	uint64_t last = target->last_record;

	target->last_record = address;
	if (address - last + TARGET_BLOCK_SIZE < 2UL * TARGET_BLOCK_SIZE ||
	    target->memory->find_copy || target->kind == TARGET_REMOTE)
		return target_read(target, address, buffer, size);
	return fetch(target, address, buffer, size) == size;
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
		if (out->failed)
			break;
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
