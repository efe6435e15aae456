#include "fake.h"

#include "base/util.h"

static size_t fake_read(struct memory *memory, uint64_t address, void *buffer,
			size_t size)
{
	struct fake *fake = (struct fake *)memory;
	uint64_t end = FAKE_MEMORY + FAKE_MEMORY_SIZE;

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

static void fake_free(struct memory *memory)
{
	free(((struct fake *)memory)->bytes);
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
		.target = target_new(&fake->caveats, &err),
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
	caveats_fini(&fake->caveats);
}

void fake_put_uint(struct fake *fake, uint64_t address, unsigned size,
		   uint64_t value)
{
	bytes_store(fake->bytes + (address - FAKE_MEMORY), size,
		    fake->target->big_endian, value);
	target_forget(fake->target);
}

void fake_put(struct fake *fake, uint64_t address, uint64_t word)
{
	fake_put_uint(fake, address, fake->target->arch->word_size, word);
}

uint64_t fake_get(struct fake *fake, uint64_t address)
{
	return target_word(fake->target, fake->bytes + (address - FAKE_MEMORY));
}

uint64_t fake_put_frame(struct fake *fake, uint64_t cfa, uint64_t caller_fp,
			uint64_t return_address)
{
	const struct arch *arch = fake->target->arch;

	fake_put(fake, cfa + arch->frame.fp_from_cfa, caller_fp);
	fake_put(fake, cfa + arch->frame.return_from_cfa, return_address);
	return cfa - arch->frame.cfa_from_fp;
}

bool fake_warned(const struct fake *fake, const char *part)
{
	array_each (warning, &fake->caveats.warnings)
		if (strstr(*warning, part))
			return true;
	return false;
}
