#include "gdb/jit_reader.h"

#include "gdb/detours.h"
#include "gdb/gdb.h"

#include <dlfcn.h>

#pragma GCC visibility push(default)
#include <gdb/jit-reader.h>
/* MIT is GPL-compatible. */
GDB_DECLARE_GPL_COMPATIBLE_READER
#pragma GCC visibility pop

static bool loaded;

/* GDB copies a value and then calls this to free it. Ours are on the stack. */
static void free_nothing(struct gdb_reg_value *value)
{
	(void)value;
}

static int gdb_number(unsigned reg)
{
	return reg == REG_PC ? gdb_detours->arch->dwarf_pc : (int)reg;
}

/* GDB may throw from reg_get, so hold nothing that needs releasing. */
static bool get_register(struct gdb_unwind_callbacks *gdb, unsigned reg,
			 uint64_t *out)
{
	struct gdb_reg_value *value = gdb->reg_get(gdb, gdb_number(reg));
	bool defined =
		value->defined && value->size == gdb_detours->arch->word_size;

	if (defined)
		*out = bytes_load(value->value, value->size,
				  gdb_detours->big_endian);
	value->free(value);
	return defined;
}

static void set_register(struct gdb_unwind_callbacks *gdb, unsigned reg,
			 uint64_t number)
{
	union {
		struct gdb_reg_value value;
		uint8_t bytes[sizeof(struct gdb_reg_value) + 16];
	} buffer = { .bytes = { 0 } };

	buffer.value.size = gdb_detours->arch->word_size;
	buffer.value.defined = 1;
	buffer.value.free = free_nothing;
	bytes_store(buffer.bytes + offsetof(struct gdb_reg_value, value),
		    gdb_detours->arch->word_size, gdb_detours->big_endian,
		    number);
	gdb->reg_set(gdb, gdb_number(reg), &buffer.value);
}

static const struct detour *find_detour(struct gdb_unwind_callbacks *gdb)
{
	uint8_t context[DETOUR_CONTEXT_MAX];
	uint64_t sp;
	uint64_t pc;

	/* Check memory first: another inferior may not have these registers. */
	if (!gdb_detours->arch || !gdb_detours->by_reader ||
	    gdb->target_read(gdb_detours->context_at, context,
			     (int)gdb_detours->context_size) != GDB_SUCCESS ||
	    !get_register(gdb, gdb_detours->arch->sp, &sp) ||
	    !get_register(gdb, REG_PC, &pc))
		return NULL;
	return gdb_detours_find(sp, pc, context);
}

static enum gdb_status unwind_frame(struct gdb_reader_funcs *self,
				    struct gdb_unwind_callbacks *gdb)
{
	const struct detour *detour = find_detour(gdb);

	(void)self;
	if (!detour)
		return GDB_FAIL;
	for (unsigned reg = 0; reg <= REG_PC; reg++)
		if (regs_has(&detour->caller, reg))
			set_register(gdb, reg, detour->caller.value[reg]);
	return GDB_SUCCESS;
}

static struct gdb_frame_id frame_id(struct gdb_reader_funcs *self,
				    struct gdb_unwind_callbacks *gdb)
{
	const struct detour *detour = find_detour(gdb);

	(void)self;
	return (struct gdb_frame_id){
		.code_address = detour ? detour->function : 0,
		.stack_address = detour ? detour->cfa : 0,
	};
}

/* If the program really generates code, leave that to GDB's built-in reader. */
static enum gdb_status read_debug_info(struct gdb_reader_funcs *self,
				       struct gdb_symbol_callbacks *gdb,
				       void *memory, long size)
{
	(void)self, (void)gdb, (void)memory, (void)size;
	return GDB_FAIL;
}

static void unloaded(struct gdb_reader_funcs *self)
{
	(void)self;
	loaded = false;
}

struct gdb_reader_funcs *gdb_init_reader(void)
{
	static struct gdb_reader_funcs functions = {
		.reader_version = GDB_READER_INTERFACE_VERSION,
		.read = read_debug_info,
		.unwind = unwind_frame,
		.get_frame_id = frame_id,
		.destroy = unloaded,
	};

	loaded = true;
	return &functions;
}

/* The reader is this same library, so GDB's dlopen of it shares our state. */
bool gdb_reader_load(struct error *err)
{
	Dl_info self;

	if (loaded)
		return true;
	if (!dladdr(&loaded, &self))
		return error_set(err, "cannot find stplugin's own library");
	if (gdb_capture(NULL, err, "jit-reader-load %s", self.dli_fname))
		return loaded || error_set(err, "GDB loaded another copy of %s",
					   self.dli_fname);
	if (strstr(err->text, "already loaded"))
		error_set(err, "GDB has one slot for a JIT reader, and another "
			       "reader is in it; `jit-reader-unload` frees it");
	return false;
}
