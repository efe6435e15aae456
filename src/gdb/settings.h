/* Changes to GDB's settings, with the commands that undo them. */
#pragma once

#include "base/text.h"

/* Whether the setting NAME has VALUE. */
bool gdb_setting_is(const char *name, const char *value);

/* The value of a setting that is a limit, or 0 for none. */
size_t gdb_setting_limit(const char *name);

/* Give the setting NAME the VALUE, and add to UNDO what restores it. */
bool gdb_settings_change(const char *name, const char *value, struct text *undo,
			 struct error *err);

/* Make GDB pass ordinary signals to the program, with no stop or message. */
bool gdb_settings_pass_signals(struct text *undo, struct error *err);

/* Run every line of UNDO, even if some fail, and then empty UNDO. */
void gdb_settings_undo(struct text *undo);
