/*
 * The Guile extension. A Scheme exception would skip the C library's cleanups,
 * so we catch each one here, and raise errors after the library has returned.
 */
#include "gdb/stplugin.h"

#include <libguile.h>
#include <stdlib.h>
#include <string.h>

struct call {
	enum stplugin_op op;
	const char *text;
	uint64_t address;
	size_t size;
	struct stplugin_reply *reply;
};

static SCM gdb(const char *name)
{
	return scm_c_public_ref("gdb", name);
}

/* GDB passes the bytes of commands and of their output as Latin-1. */
static void reply_with(const struct call *call, enum stplugin_status status,
		       SCM string)
{
	size_t size;
	char *bytes = scm_to_stringn(string, &size, "ISO-8859-1",
				     SCM_FAILED_CONVERSION_QUESTION_MARK);

	stplugin_reply(call->reply, status, bytes, size);
	free(bytes);
}

static void execute(const struct call *call)
{
	SCM output = scm_call_3(gdb("execute"),
				scm_from_latin1_stringn(call->text, call->size),
				scm_from_latin1_keyword("to-string"),
				scm_from_bool(call->op == STPLUGIN_CAPTURE));

	if (scm_is_string(output))
		reply_with(call, STPLUGIN_OK, output);
	else
		stplugin_reply(call->reply, STPLUGIN_OK, "", 0);
}

/* Write bytes: under LC_ALL=C the port would turn non-ASCII text into `?`. */
static void print(const struct call *call)
{
	SCM port = scm_call_0(
		gdb(call->op == STPLUGIN_WARN ? "error-port" : "output-port"));

	scm_c_write(port, call->text, call->size);
	scm_force_output(port);
	stplugin_reply(call->reply, STPLUGIN_OK, "", 0);
}

static void read_memory(const struct call *call)
{
	SCM port = scm_call_4(
		gdb("open-memory"), scm_from_latin1_keyword("start"),
		scm_from_uint64(call->address), scm_from_latin1_keyword("size"),
		scm_from_size_t(call->size));
	SCM bytes = scm_c_make_bytevector(call->size);
	size_t size = scm_c_read_bytes(port, bytes, 0, call->size);

	stplugin_reply(call->reply, STPLUGIN_OK,
		       (const char *)SCM_BYTEVECTOR_CONTENTS(bytes), size);
	scm_remember_upto_here_1(bytes);
}

static void read_setting(const struct call *call)
{
	SCM value = scm_call_1(gdb("parameter-value"),
			       scm_from_latin1_string(call->text));

	if (scm_is_bool(value))
		value = scm_from_latin1_string(scm_is_true(value) ? "on"
								  : "off");
	else if (scm_is_keyword(value))
		value = scm_symbol_to_string(scm_keyword_to_symbol(value));
	else if (scm_is_number(value))
		value = scm_number_to_string(value, SCM_UNDEFINED);
	reply_with(call, STPLUGIN_OK, value);
}

static SCM perform(void *data)
{
	const struct call *call = data;

	switch (call->op) {
	case STPLUGIN_EXECUTE:
	case STPLUGIN_CAPTURE:
		execute(call);
		break;
	case STPLUGIN_PRINT:
	case STPLUGIN_WARN:
		print(call);
		break;
	case STPLUGIN_READ:
		read_memory(call);
		break;
	case STPLUGIN_SETTING:
		read_setting(call);
		break;
	case STPLUGIN_UNWINDER:
		reply_with(call, STPLUGIN_FAILED,
			   scm_from_latin1_string("Guile has no unwinders"));
		break;
	}
	return SCM_UNSPECIFIED;
}

/* GDB throws (KEY FUNCTION "~A" (MESSAGE) DATA), and `signal` for a quit. */
static SCM on_exception(void *data, SCM key, SCM args)
{
	SCM message = scm_symbol_to_string(key);

	if (scm_is_eq(key, scm_from_latin1_symbol("signal")))
		return SCM_UNSPECIFIED;
	if (scm_ilength(args) >= 3 && scm_is_pair(scm_caddr(args)) &&
	    scm_is_string(scm_caaddr(args)))
		message = scm_caaddr(args);
	reply_with(data, STPLUGIN_FAILED, message);
	return SCM_UNSPECIFIED;
}

static void glue(enum stplugin_op op, const char *text, uint64_t address,
		 size_t size, struct stplugin_reply *reply)
{
	struct call call = { op, text, address, size, reply };

	scm_c_catch(SCM_BOOL_T, perform, &call, on_exception, &call, NULL,
		    NULL);
}

/* Builds an answer as Scheme data. Keep it on the stack, which the GC scans. */
struct builder {
	struct emitter emitter;
	const char *keys[EMIT_DEPTH_MAX];

	/* The open lists, each in reverse order. lists[0] gets the answer. */
	SCM lists[EMIT_DEPTH_MAX + 1];
	unsigned depth;
};

static SCM scalar(struct emit_value value)
{
	switch (value.type) {
	case EMIT_BOOL:
		return scm_from_bool(value.number);
	case EMIT_INTEGER:
		return scm_from_int64((int64_t)value.number);
	case EMIT_REAL:
		return scm_from_double(value.real);
	case EMIT_ADDRESS:
		return scm_from_uint64(value.number);
	case EMIT_STRING:
		return scm_from_stringn(value.string, strlen(value.string),
					"UTF-8",
					SCM_FAILED_CONVERSION_QUESTION_MARK);
	default:
		return SCM_BOOL_F;
	}
}

static void build(struct emitter *emitter, const char *key,
		  struct emit_value value)
{
	struct builder *builder = (struct builder *)emitter;
	SCM item;

	if (value.type == EMIT_OBJECT || value.type == EMIT_ARRAY) {
		builder->keys[builder->depth++] = key;
		builder->lists[builder->depth] = SCM_EOL;
		return;
	}
	if (value.type == EMIT_END) {
		item = scm_reverse_x(builder->lists[builder->depth--], SCM_EOL);
		key = builder->keys[builder->depth];
	} else {
		item = scalar(value);
	}
	if (key)
		item = scm_cons(scm_from_latin1_symbol(key), item);
	builder->lists[builder->depth] =
		scm_cons(item, builder->lists[builder->depth]);
}

/* Call this only inside a dynwind context, which frees the result. */
static const char *to_utf8(SCM string)
{
	char *bytes = scm_to_utf8_string(string);

	scm_dynwind_free(bytes);
	return bytes;
}

static void run(SCM name, SCM line, struct emitter *emitter)
{
	scm_dynwind_begin(0);

	const char *failure =
		stplugin_run(glue, to_utf8(name), to_utf8(line), emitter);

	scm_dynwind_end();
	if (failure)
		scm_call_2(gdb("throw-user-error"),
			   scm_from_latin1_string("~a"),
			   scm_from_latin1_string(failure));
}

static SCM run_command(SCM name, SCM line)
{
	run(name, line, NULL);
	return SCM_UNSPECIFIED;
}

static SCM query(SCM name, SCM line)
{
	struct builder builder = { .emitter.put = build, .lists[0] = SCM_EOL };

	run(name, line, &builder.emitter);
	return scm_is_pair(builder.lists[0]) ? scm_car(builder.lists[0])
					     : SCM_EOL;
}

static SCM complete(SCM name, SCM line, SCM word)
{
	scm_dynwind_begin(0);

	SCM choices = scm_from_utf8_string(stplugin_complete(
		glue, to_utf8(name), to_utf8(line), to_utf8(word)));

	scm_dynwind_end();
	return scm_delete(scm_from_latin1_string(""),
			  scm_string_split(choices, SCM_MAKE_CHAR('\n')));
}

static SCM list_commands(void)
{
	return scm_from_utf8_string(stplugin_commands());
}

STPLUGIN_EXPORT void stplugin_guile_init(void);

void stplugin_guile_init(void)
{
	scm_c_define_gsubr("%commands", 0, 0, 0, list_commands);
	scm_c_define_gsubr("%run", 2, 0, 0, run_command);
	scm_c_define_gsubr("%query", 2, 0, 0, query);
	scm_c_define_gsubr("%complete", 3, 0, 0, complete);
}
