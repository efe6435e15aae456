#include "debuginfo/demangle.h"

#include "config.h"

#include <setjmp.h>
#include <stdio.h>

enum {
	MANGLED_MAX = 4096,
	/* With back references, 100 bytes can expand to gigabytes. */
	DEMANGLED_MAX = 1 << 16,
};

#ifdef HAVE_LIBIBERTY
#include <libiberty/demangle.h>

struct output {
	struct text *out;
	size_t size;
	jmp_buf full;
};

/* The demangler allocates nothing, so it is safe to leave it with longjmp. */
static void collect(const char *piece, size_t size, void *context)
{
	struct output *output = context;

	output->size += size;
	if (output->size > DEMANGLED_MAX)
		longjmp(output->full, 1);
	text_add_bytes(output->out, piece, size);
}

static bool try_demangle(struct output *output, const char *name, int options)
{
	if (setjmp(output->full)) /* NOLINT(cert-err52-cpp) */
		return false;
	return cplus_demangle_v3_callback(name, options, collect, output);
}

static bool demangle(const char *name, bool is_type, struct text *out)
{
	struct output output = { .out = out };
	size_t before = out->length;

	if (try_demangle(&output, name, DMGL_ANSI | (is_type ? DMGL_TYPES : 0)))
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

/* A symbol version or an LTO suffix is not part of the type. */
void demangle_vtable(const char *name, struct text *out)
{
	const char *rest = name + strlen("_ZTV");
	char type[MANGLED_MAX];

	snprintf(type, sizeof(type), "%.*s", (int)strcspn(rest, "@."), rest);
	if (!demangle_type(type, out))
		text_add(out, rest);
}
