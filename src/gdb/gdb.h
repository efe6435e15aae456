/*
 * Calls into GDB, through the Guile or the Python glue. A failure carries GDB's
 * own message. Always quote text from a target before it goes into a command.
 * Write numbers that GDB evaluates in hex, since the user may change the radix.
 */
#pragma once

#include "base/text.h"
#include "gdb/stplugin.h"

void gdb_use_glue(stplugin_glue *glue);

/* Run a command, and let the user see what it prints. */
bool gdb_execute(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Run a command, and add what it prints to OUT, or drop it if OUT is NULL. */
bool gdb_capture(struct text *out, struct error *err, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Run a command that restores some state, and retry it after Ctrl-C. */
bool gdb_insist(const char *command, struct error *err);

/* Make GDB drop its cached registers and frames. */
bool gdb_flush_frames(struct error *err);

/* Run several lines of commands, quietly and without asking. */
bool gdb_source(const struct text *script, struct error *err);

/* The value of an expression that is a pointer or an integer. */
bool gdb_evaluate(const char *expression, uint64_t *out, struct error *err);

/*
 * While ON, gdb_execute and gdb_print write to standard error, because standard
 * output is reserved for data such as JSON. Return the previous setting.
 */
bool gdb_divert(bool on);
bool gdb_is_diverted(void);

bool gdb_print(const char *text, size_t size, struct error *err);

/* These ignore gdb_divert. They write to standard output and standard error. */
bool gdb_print_answer(const char *text, size_t size, struct error *err);
bool gdb_warn(const char *text, size_t size, struct error *err);

bool gdb_read(uint64_t address, void *buffer, size_t size, struct error *err);

/* Add to OUT the value of a setting: `on`, `off`, a word or a decimal. */
bool gdb_setting(const char *name, struct text *out, struct error *err);

bool gdb_install_unwinder(struct error *err);

/* Cut the next line that is not empty off *REST, which may be NULL. */
char *gdb_next_line(char **rest);

/* Cut the next word off the line *REST. At the end of the line, return "". */
char *gdb_next_word(char **rest);
