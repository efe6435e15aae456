/*
 * What libstplugin offers to the glue inside GDB: the Guile extension, and
 * Python through ctypes. It changes with the glue, and is not a public API.
 */
#pragma once

#include "output/emit.h"

#include <stddef.h>

#define STPLUGIN_EXPORT __attribute__((visibility("default")))

/* What the library asks of GDB. stplugin_core.py repeats these two enums. */
enum stplugin_op {
	STPLUGIN_EXECUTE,  /* run TEXT as a command */
	STPLUGIN_CAPTURE,  /* run it, and reply with what it prints */
	STPLUGIN_PRINT,	   /* show TEXT, through the pager */
	STPLUGIN_READ,	   /* reply with SIZE bytes of the target, at ADDRESS */
	STPLUGIN_SETTING,  /* reply with the setting TEXT, as `set` takes it */
	STPLUGIN_UNWINDER, /* install an unwinder: see stplugin_unwind */
	STPLUGIN_WARN,	   /* show TEXT on GDB's standard error */
};

enum stplugin_status {
	STPLUGIN_OK,
	STPLUGIN_FAILED,
	STPLUGIN_INTERRUPTED,
};

struct stplugin_reply;

/*
 * The glue does OP and calls stplugin_reply. It must not let an exception
 * unwind through the library. Returning without a reply means Ctrl-C.
 */
typedef void stplugin_glue(enum stplugin_op op, const char *text,
			   uint64_t address, size_t size,
			   struct stplugin_reply *reply);

/* DATA is the result, or GDB's message with STPLUGIN_FAILED. */
STPLUGIN_EXPORT void stplugin_reply(struct stplugin_reply *reply,
				    enum stplugin_status status,
				    const char *data, size_t size);

/* Call this before any command if the glue's Python is older than 3.6. */
STPLUGIN_EXPORT void stplugin_note_old_python(void);

/* Every string that these return is UTF-8, and lasts until the next call. */

/*
 * The commands to register, with form feeds between them. Each has a line for
 * its class in GDB, a line for its name, and then its help.
 */
STPLUGIN_EXPORT const char *stplugin_commands(void);

/* Return NULL, or the message to fail with. EMITTER may be NULL. */
STPLUGIN_EXPORT const char *stplugin_run(stplugin_glue *glue, const char *name,
					 const char *line,
					 struct emitter *emitter);

/* Return one completion per line. WORD is the end of LINE that GDB replaces. */
STPLUGIN_EXPORT const char *stplugin_complete(stplugin_glue *glue,
					      const char *name,
					      const char *line,
					      const char *word);

/*
 * For the Python unwinder. Return NULL unless the frame at SP and PC has a
 * detour. Otherwise return these, separated by spaces: its CFA, its function,
 * and a name and a value for each register of its caller. The value `=` means
 * the same value as in this frame, if GDB has such a register.
 */
STPLUGIN_EXPORT const char *stplugin_unwind(stplugin_glue *glue, uint64_t sp,
					    uint64_t pc);
