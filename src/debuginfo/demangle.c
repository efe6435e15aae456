#include "debuginfo/demangle.h"

#include "config.h"

#include <setjmp.h>
#include <stdio.h>

enum {
	MANGLED_MAX = 4096,
	/* Back references let a hundred bytes stand for gigabytes. */
	PLAIN_MAX = 1 << 16,
};

#ifdef HAVE_LIBIBERTY
#include <libiberty/demangle.h>

struct sink {
	struct text *out;
	size_t size;
	jmp_buf full;
};

/* The demangler allocates nothing, so it may be left by a jump. */
static void collect(const char *piece, size_t size, void *context)
{
	struct sink *sink = context;

	sink->size += size;
	if (sink->size > PLAIN_MAX)
		longjmp(sink->full, 1);
	text_add_bytes(sink->out, piece, size);
}

static bool fill(struct sink *sink, const char *name, int options)
{
	if (setjmp(sink->full)) /* NOLINT(cert-err52-cpp) */
		return false;
	return cplus_demangle_v3_callback(name, options, collect, sink);
}

static bool demangle(const char *name, bool is_type, struct text *out)
{
	struct sink sink = { .out = out };
	size_t before = out->length;

	if (fill(&sink, name, DMGL_ANSI | (is_type ? DMGL_TYPES : 0)))
		return true;
	if (out->data)
		out->data[out->length = before] = '\0';
	return false;
}
#else
static bool demangle(const char *name, bool is_type, struct text *out)
{
	(void)name;
	(void)is_type;
	(void)out;
	return false;
}
#endif

bool demangle_symbol(const char *name, struct text *out)
{
	return string_starts(name, "_Z") && demangle(name, false, out);
}

bool demangle_type(const char *type, struct text *out)
{
	return *type != '_' && demangle(type, true, out);
}

/* A version, or a suffix from LTO, is no part of the type. */
void demangle_vtable(const char *name, struct text *out)
{
	const char *rest = name + strlen("_ZTV");
	char type[MANGLED_MAX];

	snprintf(type, sizeof(type), "%.*s", (int)strcspn(rest, "@."), rest);
	if (!demangle_type(type, out))
		text_add(out, rest);
}
