#include "heap/asan_frame.h"

enum {
	MAGIC = 0x41b58ab3,
	RETURNED_MAGIC = 0x45e0360e,
	SEARCH_MAX = 1 << 15,
	LIST_SIZE_MAX = 1 << 16,

	FAKE_SIZE_MIN = 64,
	FAKE_SIZE_MAX = 1 << 16,
	FAKE_STACK_SIZE_MAX = 1 << 28,
};

/* The words that precede the variables. */
enum {
	MAGIC_WORD,
	LIST,
	FUNCTION,
	REAL_SP, /* only in a fake frame */
};

struct variable {
	uint64_t offset, size;
	const char *name; /* it ends at a colon or a space */
};

static uint64_t header_word(struct target *target, uint64_t base,
			    unsigned index)
{
	uint64_t value = 0;

	target_read_word(target,
			 base + (uint64_t)index * target->arch->word_size,
			 &value);
	return value;
}

uint64_t asan_frame_base(struct target *target, const struct frame *frame)
{
	for (uint64_t at = frame->sp;
	     at < frame->cfa && at - frame->sp < SEARCH_MAX;
	     at += target->arch->word_size)
		if (header_word(target, at, MAGIC_WORD) == MAGIC &&
		    header_word(target, at, FUNCTION) == frame->site->function)
			return at;
	return 0;
}

/* Read the list into TEXT, and return what follows its count; or NULL. */
static char *read_list(struct target *target, uint64_t base, struct text *text)
{
	if (!base ||
	    !target_read_literal(target, header_word(target, base, LIST),
				 LIST_SIZE_MAX, text))
		return NULL;
	return text->data + strspn(text->data, "0123456789");
}

/* Parse `OFFSET SIZE LENGTH NAME:LINE`. Bad text sets *REST to NULL. */
static bool next_variable(char **rest, struct variable *out)
{
	if (!*rest || !**rest)
		return false;
	out->offset = strtoull(*rest, rest, 10);
	out->size = strtoull(*rest, rest, 10);

	uint64_t length = strtoull(*rest, rest, 10);

	out->name = *rest + 1;
	*rest = **rest == ' ' && strnlen(out->name, length) == length
			? *rest + 1 + length
			: NULL;

	/* GCC ends each with a space. */
	if (*rest)
		*rest += strspn(*rest, " ");
	return *rest != NULL;
}

bool asan_frame_find(struct target *target, uint64_t base, uint64_t address,
		     struct text *name, uint64_t *start)
{
	AUTO_TEXT struct text list = { 0 };
	char *rest = read_list(target, base, &list);

	for (struct variable each; next_variable(&rest, &each);)
		if (address - base - each.offset < each.size) {
			text_add_bytes(name, each.name,
				       strcspn(each.name, ": "));
			*start = base + each.offset;
			break;
		}
	return rest != NULL;
}

bool asan_frame_may_be_fake(struct target *target,
			    const struct module *sanitizer)
{
	static const char name[] =
		"__asan_option_detect_stack_use_after_return";
	const struct module *program = target_program(target);
	struct symbol option;
	uint64_t value = 0;

	/* A program's copy of the variable takes the place of the library's. */
	if (sanitizer &&
	    ((program && module_symbol_named(program, name, &option)) ||
	     module_symbol_named(sanitizer, name, &option)))
		target_read_uint(target, option.address, 4, &value);
	return value;
}

/*
 * The size of the fake frame at BASE, or 0 if there is none. The size is a
 * power of two with room for the variables. The frame's last word points to a
 * flag at the start of the thread's fake stack.
 */
static uint64_t fake_size(struct target *target, uint64_t base)
{
	AUTO_TEXT struct text list = { 0 };
	char *rest = read_list(target, base, &list);
	uint64_t used = 0;
	uint64_t flag;

	for (struct variable each; next_variable(&rest, &each);)
		used = MAX(used, each.offset + each.size);
	for (uint64_t size = FAKE_SIZE_MIN;
	     rest && size <= FAKE_SIZE_MAX && size / 4 <= used; size *= 2)
		if (size > used &&
		    target_read_word(target,
				     base + size - target->arch->word_size,
				     &flag) &&
		    base - flag < FAKE_STACK_SIZE_MAX)
			return size;
	return 0;
}

bool asan_frame_fake_at(struct target *target, uint64_t address,
			struct fake_frame *out)
{
	uint64_t magic;

	for (uint64_t base = address - address % FAKE_SIZE_MIN;
	     address - base < FAKE_SIZE_MAX &&
	     target_read_word(target, base, &magic);
	     base -= FAKE_SIZE_MIN) {
		uint64_t size = magic == MAGIC || magic == RETURNED_MAGIC
					? fake_size(target, base)
					: 0;

		if (!size)
			continue;
		*out = (struct fake_frame){ base, size,
					    header_word(target, base, FUNCTION),
					    header_word(target, base, REAL_SP),
					    magic == RETURNED_MAGIC };
		return address - base < size;
	}
	return false;
}
