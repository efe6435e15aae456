#include "fake.h"

#include "base/util.h"
#include "commands/command.h"

#include <stdio.h>

static const uint64_t FAR_ALIAS =
	FAKE_MEMORY + FAKE_MEMORY_SIZE - FAKE_FAR_SIZE;

static uint64_t resolve(const struct fake *fake, uint64_t address)
{
	return fake->far && address - fake->far < FAKE_FAR_SIZE
		       ? address - fake->far + FAR_ALIAS
		       : address;
}

uint8_t *fake_bytes(struct fake *fake, uint64_t address, size_t size)
{
	uint64_t offset = resolve(fake, address) - FAKE_MEMORY;

	return offset <= FAKE_MEMORY_SIZE - size ? fake->bytes + offset : NULL;
}

static size_t fake_read(struct memory *memory, uint64_t address, void *buffer,
			size_t size)
{
	struct fake *fake = (struct fake *)memory;
	uint64_t end = FAKE_MEMORY + FAKE_MEMORY_SIZE;

	__atomic_fetch_add(&fake->reads, 1, __ATOMIC_RELAXED);
	address = resolve(fake, address);
	if (address < FAKE_MEMORY || address >= end ||
	    address - fake->hole < fake->hole_size)
		return 0;
	if (fake->hole_size && address < fake->hole)
		end = fake->hole;
	if (size > end - address)
		size = end - address;
	memcpy(buffer, fake->bytes + (address - FAKE_MEMORY), size);
	return size;
}

static bool fake_each_written(struct memory *memory, range_visit *visit,
			      void *context, struct error *err)
{
	(void)memory;
	return visit(context, FAKE_MEMORY, FAKE_MEMORY + FAKE_MEMORY_SIZE, err);
}

static bool each_used_page(struct memory *memory, range_visit *visit,
			   void *context, struct error *err)
{
	static const uint8_t zeros[TARGET_BLOCK_SIZE];
	struct fake *fake = (struct fake *)memory;

	for (uint64_t at = FAKE_MEMORY; at < FAKE_MEMORY + FAKE_MEMORY_SIZE;
	     at += sizeof(zeros)) {
		uint64_t page = fake->far && at >= FAR_ALIAS
					? at - FAR_ALIAS + fake->far
					: at;

		if (memcmp(fake_bytes(fake, at, 1), zeros, sizeof(zeros)) !=
			    0 &&
		    !visit(context, page, page + sizeof(zeros), err))
			return false;
	}
	return true;
}

void fake_make_sparse(struct fake *fake)
{
	fake->memory.each_written = each_used_page;
}

/* Several targets may share it. */
static void fake_free(struct memory *memory)
{
	(void)memory;
}

void fake_init(struct fake *fake, const struct arch *arch, bool big_endian)
{
	struct error err;

	*fake = (struct fake){
		.memory = { .read = fake_read,
			    .each_written = fake_each_written,
			    .free = fake_free },
		.bytes = calloc(1, FAKE_MEMORY_SIZE),
		/* The second user keeps the target from freeing it. */
		.image = { .end = FAKE_CODE_SIZE, .users = 2 },
		.target = target_new(&fake->warnings, &err),
	};
	if (!fake->bytes || !fake->target ||
	    !target_add_image(fake->target, &fake->image, "fake", FAKE_CODE,
			      true, &err))
		abort();
	fake->target->arch = arch;
	fake->target->big_endian = big_endian;
	fake->target->memory = &fake->memory;
}

void fake_fini(struct fake *fake)
{
	target_free(fake->target);
	warnings_fini(&fake->warnings);
	free(fake->bytes);
}

void fake_put_uint(struct fake *fake, uint64_t address, unsigned size,
		   uint64_t value)
{
	bytes_store(fake_bytes(fake, address, size), size,
		    fake->target->big_endian, value);
	if (fake->place_count < FAKE_PLACES_MAX)
		fake->places[fake->place_count++] = address;
	target_clear_cache(fake->target);
}

void fake_put(struct fake *fake, uint64_t address, uint64_t word)
{
	fake_put_uint(fake, address, fake->target->arch->word_size, word);
}

uint64_t fake_get(struct fake *fake, uint64_t address)
{
	return target_word(fake->target, fake_bytes(fake, address, 1));
}

uint64_t fake_put_frame(struct fake *fake, uint64_t cfa,
			uint64_t remote_call_fp, uint64_t return_address)
{
	const struct arch *arch = fake->target->arch;

	fake_put(fake, cfa + arch->frame.fp_from_cfa, remote_call_fp);
	fake_put(fake, cfa + arch->frame.return_from_cfa, return_address);
	return cfa - arch->frame.cfa_from_fp;
}

/* A host's functions have no context. */
static const struct target *original;
static struct text *screen;

static bool attach(struct target *target, struct error *err)
{
	target->kind = original->kind;
	target->arch = original->arch;
	target->big_endian = original->big_endian;
	target->non_address_bits = original->non_address_bits;
	target->truncated = original->truncated;
	target->memory = original->memory;
	array_each (thread, &original->threads)
		if (!array_add(&target->threads, *thread))
			return error_no_memory(err);
	array_each (module, &original->modules) {
		module->image->users++;
		if (!target_add_image(target, module->image, module->path,
				      module->image->text + module->bias,
				      module->is_program, err))
			return false;
	}
	return true;
}

static bool print(const char *text, size_t size, struct error *err)
{
	text_add_bytes(screen, text, size);
	return !screen->failed || error_no_memory(err);
}

bool fake_run(struct fake *fake, const char *line, struct text *out,
	      struct error *err)
{
	static const struct frontend frontend = { .attach = attach,
						  .screen.print = print };
	int length = (int)strcspn(line, " ");
	char name[32];

	snprintf(name, sizeof(name), "%.*s", length, line);
	original = fake->target;
	screen = out;
	return command_run(&frontend, command_find(name), line + length, NULL,
			   err);
}

bool fake_warned(const struct fake *fake, const char *part)
{
	array_each (warning, &fake->warnings.messages)
		if (strstr(*warning, part))
			return true;
	return false;
}
