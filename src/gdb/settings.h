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

/* Have GDB pass the program's usual signals in silence. */
bool gdb_settings_pass_signals(struct text *undo, struct error *err);

/* Disable every breakpoint that is enabled, but for the number SPARED. */
bool gdb_settings_mute(uint64_t spared, struct text *undo, struct error *err);

/* Run the lines of UNDO, each whether or not the last failed, and empty it. */
void gdb_settings_undo(struct text *undo);
