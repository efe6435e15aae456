#include "cxx/vtables.h"

#include "base/interrupt.h"
#include "cxx/rtti.h"
#include "debuginfo/demangle.h"

enum {
	WORDS_MAX = 1 << 16,
	BASES_MAX = 256,
	DEPTH_MAX = 64,
	OBJECT_SIZE_MAX = 1 << 30,
};

/* Classes of the runtimes. Their objects are RTTI, or are in private heaps. */
static const char *const ignored[] = {
	"_ZTVN10__cxxabiv1", "_ZTVN11__sanitizer", "_ZTVN6__asan",
	"_ZTVN6__lsan",	     "_ZTVN7__ubsan",
};

struct reader {
	struct hierarchy *hierarchy;
	struct target *target;
	struct image *image;
	ARRAY(uint64_t) pure; /* the addresses of __cxa_pure_virtual */
	size_t unreadable;
};

/* The class that the type_info at INFO describes, or NULL. */
static struct cxx_class *class_of_info(struct reader *reader, uint64_t info)
{
	AUTO_TEXT struct text mangled = { 0 };
	AUTO_TEXT struct text name = { 0 };

	if (!rtti_read_name(reader->target, info, &mangled))
		return NULL;
	if (!demangle_type(mangled.data, &name))
		text_add(&name, mangled.data);
	return hierarchy_class(reader->hierarchy, text_string(&name),
			       reader->image);
}

static void read_bases(struct reader *reader, struct cxx_class *class,
		       uint64_t info, unsigned depth)
{
	struct target *target = reader->target;
	uint64_t word = target->arch->word_size;
	uint64_t at;
	uint64_t count;

	if (class->bases_known || depth == DEPTH_MAX ||
	    !rtti_find_bases(target, info, &at, &count))
		return;
	class->bases_known = true;
	for (uint64_t i = 0; i < count && i < BASES_MAX; i++, at += 2 * word) {
		struct cxx_class *base = target_read_constant(target, at, &info)
						 ? class_of_info(reader, info)
						 : NULL;

		hierarchy_add_base(class, base);
		if (base)
			read_bases(reader, base, info, depth + 1);
	}
}

/* The first pointer in a vtable is to its RTTI, if it has any. */
static uint64_t find_info(struct target *target, const uint64_t *words,
			  size_t count, const char *mangled)
{
	AUTO_TEXT struct text name = { 0 };

	for (size_t i = 1; i < count; i++)
		if (!words[i - 1] && target_module_at(target, words[i]))
			return rtti_read_name(target, words[i], &name) &&
					       string_starts(mangled, name.data)
				       ? words[i]
				       : 0;
	return 0;
}

/*
 * Find the address points. Each follows two words: the offset-to-top and INFO.
 * Without RTTI, INFO is 0 and other offsets can look the same. Those false
 * points do no harm, since no object points to them.
 */
static void find_points(struct reader *reader, struct vtable *vtable,
			uint64_t address, const uint64_t *words, size_t count,
			uint64_t info)
{
	struct target *target = reader->target;
	uint64_t word = target->arch->word_size;
	bool in_head = true;

	for (size_t i = 2; i <= count; i++) {
		uint64_t offset = target_wrap(target, -words[i - 2]);
		bool has_code =
			i == count || target_module_at(target, words[i]);

		array_each (pure, &reader->pure)
			vtable->abstract |= words[i - 1] == *pure;
		if (words[i - 1] == info && offset < OBJECT_SIZE_MAX &&
		    (info || (offset ? has_code : in_head)))
			no_memory_unless(array_add(
				&vtable->points,
				(struct vtable_point){ address + i * word,
						       offset, vtable }));
		in_head &= !has_code;
	}
}

static void add_vtable(struct reader *reader, const char *symbol,
		       uint64_t address, size_t count)
{
	struct hierarchy *hierarchy = reader->hierarchy;
	struct target *target = reader->target;
	AUTO_TEXT struct text name = { 0 };

	demangle_vtable(symbol, &name);

	struct cxx_class *class =
		hierarchy_class(hierarchy, text_string(&name), reader->image);
	AUTO_FREE uint64_t *words = calloc(count, sizeof(*words));
	struct vtable *vtable = calloc(1, sizeof(*vtable));

	if (!class || !words || !vtable ||
	    /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
	    !array_add(&hierarchy->vtables, vtable)) {
		free(vtable);
		no_memory_note();
		return;
	}
	vtable->class = class;

	/* The program may have only a copy of a library's vtable. */
	if (!class->has_vtable || !hierarchy_type(class)) {
		class->image = reader->image;
		class->type_known = false;
	}
	class->has_vtable = true;

	bool linked = false;

	for (size_t i = 0; i < count; i++) {
		target_read_constant(target,
				     address + i * target->arch->word_size,
				     &words[i]);
		linked |= target_module_at(target, words[i]) != NULL;
	}
	reader->unreadable += !linked && count > 3;

	uint64_t info =
		find_info(target, words, count, symbol + strlen("_ZTV"));

	find_points(reader, vtable, address, words, count, info);
	array_each (point, &vtable->points)
		no_memory_unless(
			map_put(&hierarchy->points, point->address, point));
	if (info)
		read_bases(reader, class, info, 0);
}

static bool is_vtable(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(ignored); i++)
		if (string_starts(name, ignored[i]))
			return false;
	return demangle_is_vtable(name);
}

static void read_module(struct reader *reader, const struct module *module)
{
	const struct symbol_list *symbols = symbol_variables(reader->image);

	reader->unreadable = 0;
	if (!no_memory_unless(symbols))
		return;
	array_each (symbol, &symbols->list) {
		uint64_t count = symbol->size / reader->target->arch->word_size;

		if (count >= 2 && count <= WORDS_MAX &&
		    is_vtable(symbol->name) && !interrupt_pending)
			add_vtable(reader, symbol->name,
				   symbol->address + module->bias, count);
	}
	if (reader->unreadable)
		warnings_add_damage(
			reader->target->warnings,
			"%zu vtable%s of %s cannot be read, so objects "
			"may be missed or misjudged",
			reader->unreadable, plural(reader->unreadable),
			module->path);
}

void vtables_read(struct hierarchy *hierarchy)
{
	struct reader reader = { .hierarchy = hierarchy,
				 .target = hierarchy->target };
	struct symbol pure;

	array_each (module, &reader.target->modules)
		if (module_symbol_named(module, "__cxa_pure_virtual", &pure))
			no_memory_unless(array_add(&reader.pure,
						   pure.address | pure.thumb));
	array_each (module, &reader.target->modules) {
		reader.image = module_debug_image(module);
		read_module(&reader, module);
	}
	array_fini(&reader.pure);
}
