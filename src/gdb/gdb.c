#include "gdb/gdb.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "gdb/dialect.h"
#include "gdb/mi.h"

#include <stdarg.h>
#include <stdio.h>

struct stplugin_reply {
	enum stplugin_status status;
	struct text *out;
	struct error *err;
};

static stplugin_glue *glue;
static bool diverted;

void gdb_use_glue(stplugin_glue *loaded)
{
	glue = loaded;
}

void stplugin_reply(struct stplugin_reply *reply, enum stplugin_status status,
		    const char *data, size_t size)
{
	reply->status = status;
	if (status == STPLUGIN_FAILED)
		error_set(reply->err, "%.*s", (int)size, data);
	else if (status == STPLUGIN_OK && reply->out)
		text_add_bytes(reply->out, data, size);
}

static bool call(enum stplugin_op op, const char *text, uint64_t address,
		 size_t size, struct text *out, struct error *err)
{
	struct stplugin_reply reply = { STPLUGIN_INTERRUPTED, out, err };
	bool was_interrupted = interrupt_pending;
	bool is_command = op == STPLUGIN_EXECUTE || op == STPLUGIN_CAPTURE;
	bool was_sharing =
		interrupt_forward(!is_command || gdb_dialect->takes_ctrl_c);

	glue(op, text, address, size, &reply);
	interrupt_forward(was_sharing);

	if (reply.status == STPLUGIN_INTERRUPTED) {
		interrupt_pending = true;
		return error_interrupted(err);
	}
	if (interrupt_pending && !was_interrupted) {
		/*
		 * Let GDB consume its Ctrl-C, or it would abort a later
		 * command.
		 */
		struct stplugin_reply ignored = { .err = IGNORE_ERROR };

		glue(STPLUGIN_CAPTURE, "output 0", 0, strlen("output 0"),
		     &ignored);
	}
	if (out && out->failed)
		return error_no_memory(err);
	return reply.status == STPLUGIN_OK;
}

/* With `set trace-commands on`, GDB first echoes each command after a `+`. */
static void drop_echo(struct text *out, size_t start)
{
	while (start < out->length && out->data[start] == '+') {
		char *line = out->data + start;
		size_t size = strcspn(line, "\n");

		size += line[size] != '\0';
		memmove(line, line + size, out->length - start - size + 1);
		out->length -= size;
	}
}

/* Under MI, GDB 18 wraps some of what is captured in its stream records. */
static bool drop_quoting(struct text *out, size_t start, struct error *err)
{
	static const char probe[] = "echo x";
	AUTO_TEXT struct text echoed = { 0 };

	if (!gdb_mi_has_record(text_string(out) + start))
		return true;
	if (!call(STPLUGIN_CAPTURE, probe, 0, strlen(probe), &echoed, err))
		return false;
	if (gdb_mi_has_record(text_string(&echoed)))
		out->length = start + gdb_mi_unquote(out->data + start);
	return true;
}

static bool run(enum stplugin_op op, struct text *out, struct error *err,
		const char *format, va_list args)
{
	char *command;

	if (vasprintf(&command, format, args) < 0)
		return error_no_memory(err);

	size_t start = out ? out->length : 0;
	bool ok = call(op, command, 0, strlen(command), out, err);

	if (out) {
		ok = ok && drop_quoting(out, start, err);
		drop_echo(out, start);
	}
	free(command);
	return ok;
}

bool gdb_execute(struct error *err, const char *format, ...)
{
	AUTO_TEXT struct text output = { 0 };
	AUTO_TEXT struct text shown = { 0 };
	va_list args;

	va_start(args, format);
	bool ok = diverted ? run(STPLUGIN_CAPTURE, &output, err, format, args)
			   : run(STPLUGIN_EXECUTE, NULL, err, format, args);
	va_end(args);
	if (!ok || !output.length)
		return ok;
	text_add_printable_lines(&shown, output.data);
	return gdb_warn(text_string(&shown), shown.length, err);
}

bool gdb_capture(struct text *out, struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	bool ok = run(STPLUGIN_CAPTURE, out, err, format, args);
	va_end(args);
	return ok;
}

bool gdb_insist(const char *command, struct error *err)
{
	for (int tries = 0; !gdb_capture(NULL, err, "%s", command); tries++)
		if (err->kind != ERROR_INTERRUPTED || tries == 3)
			return false;
	return true;
}

bool gdb_flush_frames(struct error *err)
{
	return gdb_insist(gdb_dialect->flush_registers, err);
}

/* Guile's `execute` takes one line, so the lines go through a file. */
bool gdb_source(const struct text *script, struct error *err)
{
	char path[FILE_OWN_PATH_MAX];

	if (script->failed)
		return error_no_memory(err);

	AUTO_CLOSE int fd =
		file_in_memory(script->data, script->length, path, err);

	return fd >= 0 &&
	       gdb_capture(NULL, err, "with confirm off -- source %s", path);
}

bool gdb_evaluate(const char *expression, uint64_t *out, struct error *err)
{
	AUTO_TEXT struct text value = { 0 };

	if (strchr(expression, '\n'))
		return error_set(err, "an expression must be one line");
	if (!gdb_capture(&value, err, "output/x %s", expression))
		return false;

	const char *digits = text_string(&value);
	char *end;

	/* A C++ reference prints as `@ADDRESS: VALUE`. */
	if (*digits == '@' && strchr(digits, ' '))
		digits = strchr(digits, ' ') + 1;
	*out = strtoull(digits, &end, 16);
	if (string_is(digits, "<optimized out>"))
		return error_set(err, "its value has been optimized out");
	if (!string_starts(digits, "0x") || *end)
		return error_set(err, "it is not a pointer or a number");
	return true;
}

bool gdb_divert(bool on)
{
	bool before = diverted;

	diverted = on;
	return before;
}

bool gdb_is_diverted(void)
{
	return diverted;
}

bool gdb_print(const char *text, size_t size, struct error *err)
{
	return (diverted ? gdb_warn : gdb_print_answer)(text, size, err);
}

bool gdb_print_answer(const char *text, size_t size, struct error *err)
{
	return call(STPLUGIN_PRINT, text, 0, size, NULL, err);
}

bool gdb_warn(const char *text, size_t size, struct error *err)
{
	return call(STPLUGIN_WARN, text, 0, size, NULL, err);
}

bool gdb_read(uint64_t address, void *buffer, size_t size, struct error *err)
{
	AUTO_TEXT struct text bytes = { 0 };

	if (!call(STPLUGIN_READ, "", address, size, &bytes, err))
		return false;
	if (bytes.length != size)
		return error_set(err, "GDB read too few bytes");
	memcpy(buffer, text_string(&bytes), size);
	return true;
}

/* Each use of $_gdb_setting would leak a string's type in GDB. */
bool gdb_setting(const char *name, struct text *out, struct error *err)
{
	return call(STPLUGIN_SETTING, name, 0, strlen(name), out, err);
}

bool gdb_install_unwinder(struct error *err)
{
	return call(STPLUGIN_UNWINDER, "", 0, 0, NULL, err);
}

char *gdb_next_line(char **rest)
{
	char *line;

	do
		line = strsep(rest, "\n");
	while (line && !*line);
	return line;
}

char *gdb_next_word(char **rest)
{
	*rest += strspn(*rest, " \t");

	char *word = *rest;

	*rest += strcspn(*rest, " \t");
	if (**rest)
		*(*rest)++ = '\0';
	return word;
}
