#include "gdb/current.h"

#include "gdb/gdb.h"
#include "gdb/symbol_file.h"

#include <dwarf.h>

static const char strings[] = "\0.debug_abbrev\0.debug_info\0.strtab";

static struct {
	struct text location;
	char path[FILE_OWN_PATH_MAX];
	int fd;
} defined;

#define add_ops(out, ...)                                                      \
	text_add_bytes(out, (const uint8_t[]){ __VA_ARGS__ },                  \
		       sizeof((const uint8_t[]){ __VA_ARGS__ }))

/* Push ADDRESS, or with IS_READ the word there. */
static void push(const struct target *target, uint64_t address, bool is_read,
		 struct text *out)
{
	add_ops(out, DW_OP_const8u);
	text_add_uint(out, 8, target->big_endian, address);
	add_ops(out, is_read ? DW_OP_deref : DW_OP_nop);
}

/*
 * With a value and its distance above sp on the stack: if MARK is nearer above
 * sp, take its distance and the word at VALUE_AT instead, or 0 without that.
 * GDB 13 aborts on branches that join again, so this multiplies by 0 or 1.
 */
static void take_if_nearer(const struct target *target, uint64_t mark,
			   bool is_read, uint64_t value_at, struct text *out)
{
	/* Value, distance, MARK's distance, whether that is nearer. */
	push(target, mark, is_read, out);
	add_ops(out, DW_OP_breg0 + target->arch->sp, 0, DW_OP_minus, DW_OP_dup,
		DW_OP_lit0, DW_OP_gt, DW_OP_over, DW_OP_pick, 3, DW_OP_lt,
		DW_OP_and);

	/* Value, new distance, whether it was nearer. */
	add_ops(out, DW_OP_swap, DW_OP_pick, 2, DW_OP_minus, DW_OP_over,
		DW_OP_mul, DW_OP_pick, 2, DW_OP_plus, DW_OP_rot, DW_OP_swap,
		DW_OP_drop);

	/* New value, new distance. */
	push(target, value_at, value_at, out);
	add_ops(out, DW_OP_pick, 3, DW_OP_minus, DW_OP_mul, DW_OP_rot,
		DW_OP_rot, DW_OP_plus, DW_OP_swap);
}

/*
 * DWARF cannot ask which OS thread this is, so go by what lies just above sp. A
 * coroutine's struct is at the top of its stack, and a thread's record at the
 * top of its own. Nothing is above the first thread's stack.
 */
static void write_choice(const struct runtime *runtime, struct text *out)
{
	const struct target *target = runtime->target;

	array_each (thread, &target->threads) {
		uint64_t current_at = 0;

		array_each (scheduler, &runtime->schedulers)
			if (scheduler->thread == thread)
				current_at = scheduler_current_at(runtime,
								  scheduler);
		if (thread == target->threads.items) {
			push(target, current_at, current_at, out);
			push(target, target_wrap(target, UINT64_MAX) >> 1,
			     false, out);
		} else {
			take_if_nearer(target,
				       thread->regs.value[REG_THREAD_POINTER],
				       false, current_at, out);
		}
		if (current_at)
			take_if_nearer(target, current_at, true, current_at,
				       out);
	}
	add_ops(out, DW_OP_drop);
}

/* In another process this reads address 0, and fails, rather than lie. */
static void write_location(const struct runtime *runtime, struct text *out)
{
	const struct scheduler *first = runtime->schedulers.items;

	push(runtime->target, first->address, true, out);
	push(runtime->target, first->idle, false, out);
	add_ops(out, DW_OP_eq);
	push(runtime->target, first->address, false, out);
	add_ops(out, DW_OP_mul, DW_OP_deref, DW_OP_drop);
	if (runtime->thread_local && runtime->target->threads.count > 1)
		write_choice(runtime, out);
	else
		push(runtime->target, scheduler_current_at(runtime, first),
		     true, out);
	add_ops(out, DW_OP_stack_value);
}

/* One unit, with the type `void *` and then the variable. */
static bool write_sections(const struct target *target, Elf *elf)
{
	enum { UNIT = 1, POINTER, VARIABLE, POINTER_AT = 13, VERSION = 4 };
	static const uint8_t abbreviations[] = {
		/* clang-format off */
		UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes,
		DW_AT_language, DW_FORM_data1, 0, 0,
		POINTER, DW_TAG_pointer_type, DW_CHILDREN_no, 0, 0,
		VARIABLE, DW_TAG_variable, DW_CHILDREN_no,
		DW_AT_name, DW_FORM_string, DW_AT_type, DW_FORM_ref1,
		DW_AT_external, DW_FORM_flag_present,
		DW_AT_location, DW_FORM_block4, 0, 0,
		0,
		/* clang-format on */
	};
	static const char name[] = "$st_current";
	AUTO_TEXT struct text body = { 0 };
	AUTO_TEXT struct text unit = { 0 };
	bool big = target->big_endian;
	GElf_Shdr first = { .sh_type = SHT_PROGBITS, .sh_name = 1 };
	GElf_Shdr second = { .sh_type = SHT_PROGBITS,
			     .sh_name = 1 + sizeof(".debug_abbrev") };

	text_add_uint(&body, 2, big, VERSION);
	text_add_uint(&body, 4, big, 0);
	add_ops(&body, target->arch->word_size, UNIT, DW_LANG_C99, POINTER,
		VARIABLE);
	text_add_bytes(&body, name, sizeof(name));
	add_ops(&body, POINTER_AT);
	text_add_uint(&body, 4, big, defined.location.length);
	text_add_bytes(&body, defined.location.data, defined.location.length);
	add_ops(&body, 0);
	text_add_uint(&unit, 4, big, body.length);
	text_add_bytes(&unit, body.data, body.length);
	return !body.failed && !unit.failed &&
	       symbol_file_add(elf, first, abbreviations,
			       sizeof(abbreviations)) &&
	       symbol_file_add(elf, second, unit.data, unit.length) &&
	       symbol_file_finish(elf, strings, sizeof(strings));
}

bool gdb_current_owns(const char *path)
{
	return *defined.path && string_is(path, defined.path);
}

void gdb_current_define(const struct runtime *runtime)
{
	AUTO_TEXT struct text location = { 0 };
	AUTO_TEXT struct text found = { 0 };

	if (!scheduler_current_at(runtime, runtime->schedulers.items))
		return;
	write_location(runtime, &location);

	/* `file` and `symbol-file` drop it. */
	if (location.length == defined.location.length &&
	    memcmp(location.data, defined.location.data, location.length) ==
		    0 &&
	    gdb_capture(&found, IGNORE_ERROR, "whatis $st_current") &&
	    strchr(text_string(&found), '*'))
		return;
	if (*defined.path) {
		gdb_capture(NULL, IGNORE_ERROR,
			    "with confirm off -- remove-symbol-file %s",
			    defined.path);
		close(defined.fd);
	}
	text_clear(&defined.location);
	text_add_bytes(&defined.location, location.data, location.length);
	defined.fd = symbol_file_make(runtime->target, write_sections,
				      defined.path, IGNORE_ERROR);
	if (defined.fd < 0)
		*defined.path = '\0';
	else
		gdb_capture(NULL, IGNORE_ERROR,
			    "with confirm off -- add-symbol-file %s -readnow",
			    defined.path);
}
