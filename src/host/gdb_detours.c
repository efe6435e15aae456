#include "host/gdb_detours.h"

#include "host/gdb.h"
#include "host/gdb_reader.h"

#include <inttypes.h>

static struct detours active;

const struct detours *const gdb_detours = &active;

bool gdb_detours_prepare(const struct arch *arch, struct error *err)
{
	if (gdb_reader_can_serve(arch))
		return gdb_reader_load(err);
	return gdb_install_unwinder(err) ||
	       error_wrap(err, "on %s that needs a GDB with Python",
			  arch->name);
}

bool gdb_detours_set(const struct detours *detours, struct error *err)
{
	active = detours ? *detours : (struct detours){ 0 };

	/* Stale frames would outlive a Ctrl-C here, so try that once more. */
	if (gdb_capture(NULL, err, "maintenance flush register-cache"))
		return true;

	struct error again;

	gdb_capture(NULL, &again, "maintenance flush register-cache");
	return false;
}

bool gdb_detours_guard_holds(const uint8_t *bytes)
{
	return memcmp(bytes, active.guard, active.guard_size) == 0;
}

const struct detour *gdb_detours_find(uint64_t sp, uint64_t pc)
{
	for (size_t i = 0; i < active.count; i++) {
		/* GDB extends the sign on MIPS, and may keep ARM's mode bit. */
		uint64_t mask = UINT64_MAX >> (64 - 8 * active.arch->word_size);

		if (active.list[i].sp == (sp & mask) &&
		    active.list[i].pc ==
			    (pc & mask & ~(uint64_t)active.arch->has_thumb))
			return &active.list[i];
	}
	return NULL;
}

const char *gdb_detours_describe(uint64_t sp, uint64_t pc)
{
	static struct text answer;
	const struct detour *detour = gdb_detours_find(sp, pc);
	uint8_t now[DETOUR_GUARD_MAX];
	struct error ignored;

	if (!detour || gdb_reader_can_serve(active.arch) ||
	    !gdb_read(active.guard_at, now, active.guard_size, &ignored) ||
	    !gdb_detours_guard_holds(now))
		return NULL;
	text_fini(&answer);
	text_printf(&answer, "%" PRIu64 " %" PRIu64, detour->cfa,
		    detour->function);
	for (unsigned reg = 0; reg <= REG_PC; reg++)
		if (regs_has(&detour->caller, reg))
			text_printf(&answer, " %s %" PRIu64,
				    active.arch->names[reg],
				    detour->caller.value[reg]);
	return answer.failed ? NULL : answer.data;
}
