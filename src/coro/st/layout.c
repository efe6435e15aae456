#include "coro/st/layout.h"

#include "debuginfo/types.h"

const struct field_name field_names[FIELD_COUNT] = {
	[THREAD_STATE] = { "_st_thread", "state" },
	[THREAD_FLAGS] = { "_st_thread", "flags" },
	[THREAD_START] = { "_st_thread", "start" },
	[THREAD_ARG] = { "_st_thread", "arg" },
	[THREAD_STACK] = { "_st_thread", "stack" },
	[THREAD_LINKS] = { "_st_thread", "links" },
	[THREAD_WAIT_LINKS] = { "_st_thread", "wait_links" },
	[THREAD_TLINK] = { "_st_thread", "tlink" },
	[THREAD_DUE] = { "_st_thread", "due" },
	[THREAD_PRIVATE_DATA] = { "_st_thread", "private_data" },
	[THREAD_TERM] = { "_st_thread", "term" },
	[THREAD_CONTEXT] = { "_st_thread", "context" },
	[STACK_LINKS] = { "_st_stack", "links" },
	[STACK_VADDR] = { "_st_stack", "vaddr" },
	[STACK_BOTTOM] = { "_st_stack", "stk_bottom" },
	[STACK_TOP] = { "_st_stack", "stk_top" },
	[STACK_SP] = { "_st_stack", "sp" },
	[VP_IDLE_THREAD] = { "_st_vp", "idle_thread" },
	[VP_LAST_CLOCK] = { "_st_vp", "last_clock" },
	[VP_RUN_Q] = { "_st_vp", "run_q" },
	[VP_IO_Q] = { "_st_vp", "io_q" },
	[VP_ZOMBIE_Q] = { "_st_vp", "zombie_q" },
	[VP_THREAD_Q] = { "_st_vp", "thread_q" },
	[POLLQ_LINKS] = { "_st_pollq", "links" },
	[POLLQ_THREAD] = { "_st_pollq", "thread" },
	[POLLQ_PDS] = { "_st_pollq", "pds" },
	[POLLQ_NPDS] = { "_st_pollq", "npds" },
	[MUTEX_OWNER] = { "_st_mutex", "owner" },
	[MUTEX_WAIT_Q] = { "_st_mutex", "wait_q" },
};

/*
 * Between them, State Threads' own sched.c, sync.c and event.c use every
 * struct. Only a build that has merged its files needs the slow search.
 */
static bool find_struct(struct image *image, const char *tag, Dwarf_Die *out)
{
	static const char *const files[] = { "sched.c", "sync.c", "event.c",
					     NULL };

	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (type_find(image, files[i], tag, out))
			return true;
	return false;
}

bool layout_from_dwarf(const struct arch *arch, const struct module *module,
		       struct layout *out)
{
	struct image *image = module_debug_image(module);
	const char *tag = NULL;
	Dwarf_Die type;
	int thread_size = 0;

	*out = (struct layout){ .has_list = true };
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		const struct field_name *name = &field_names[field];
		uint64_t offset = 0;

		if (!string_is(tag, name->type) &&
		    !find_struct(image, name->type, &type))
			return false;
		tag = name->type;
		if (field == THREAD_STATE)
			thread_size = dwarf_bytesize(&type);

		bool found = type_member_offset(&type, name->member, &offset);

		if (!found && field_is_of_list(field))
			out->has_list = false;
		else if (!found || offset > LAYOUT_STRUCT_MAX - 8)
			return false;
		out->at[field] = offset;
	}

	size_t context_end =
		out->at[THREAD_CONTEXT] + arch->context.count * arch->word_size;

	if (thread_size > LAYOUT_STRUCT_MAX || thread_size < (int)context_end)
		return false;
	out->thread_size = thread_size;
	return true;
}
