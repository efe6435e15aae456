#include "cxx/class_match.h"

#include "base/interrupt.h"
#include "base/spelling.h"

enum { SUGGESTIONS_MAX = 5 };

static const char NO_VTABLE[] = "has no virtual functions, so its objects have "
				"no vtable pointer to search for";

/*
 * Compare names, ignoring spaces. If LOOSE, TYPED may omit template arguments.
 */
static bool is_same_name(const char *known, const char *typed, bool loose)
{
	for (;; known++, typed++) {
		known += strspn(known, " ");
		typed += strspn(typed, " ");
		if (!*typed || *known != *typed)
			break;
	}
	if (*typed || !*known)
		return !*typed;
	if (!loose || *known != '<')
		return false;
	for (int depth = 0; *known; known++) {
		depth += (*known == '<') - (*known == '>');
		if (!depth)
			return !known[1];
	}
	return false;
}

/* What follows the first scope of NAME, or NULL. */
static const char *after_scope(const char *name)
{
	for (int depth = 0; *name; name++) {
		depth += (*name == '<') - (*name == '>');
		if (!depth && string_starts(name, "::"))
			return name + 2;
	}
	return NULL;
}

static bool matches(const char *known, const char *typed, bool loose)
{
	if (!loose)
		return is_same_name(known, typed, false);
	for (; known; known = after_scope(known))
		if (is_same_name(known, typed, true))
			return true;
	return false;
}

static size_t distance(const char *known, const char *typed)
{
	size_t least = strcasestr(known, typed) ? 2 : SIZE_MAX;

	for (; known; known = after_scope(known)) {
		AUTO_FREE char *bare = strndup(
			known,
			strchr(typed, '<') ? SIZE_MAX : strcspn(known, "<"));
		size_t edits = bare ? spelling_distance(bare, typed) : least;

		if (edits < least)
			least = edits;
	}
	return least;
}

static bool suggest(const struct hierarchy *hierarchy, const char *name,
		    struct error *err)
{
	AUTO_TEXT struct text names = { 0 };
	size_t least = strlen(name) / 3 + 1;
	size_t count = 0;

	array_each (class, &hierarchy->classes) {
		size_t edits = distance((*class)->name, name);

		if (edits < least) {
			least = edits;
			count = 0;
			text_clear(&names);
		}
		if (edits == least && count++ < SUGGESTIONS_MAX)
			text_printf(&names, "%s%s", count > 1 ? " or " : "",
				    (*class)->name);
	}
	if (count)
		return error_usage(err,
				   "there is no class %s; did you mean %s?",
				   name, text_string(&names));
	return error_usage(
		err,
		"there is no class %s with virtual functions; run st_instances "
		"without CLASS to list the classes that have objects",
		name);
}

static bool explain_absence(const struct hierarchy *hierarchy, const char *name,
			    struct error *err)
{
	array_each (module, &hierarchy->target->modules) {
		struct image *image = module_debug_image(module);
		const struct map *types = &image->classes.types;

		/* A library is searched only if it has an index already. */
		if (module->is_program)
			class_named(image, name);
		for (size_t i = 0; i < types->capacity; i++) {
			struct class_type *type = types->entries[i].value;

			if (!type || !matches(type->name, name, true))
				continue;
			if (class_is_dynamic(&type->die))
				return error_set(
					err,
					"no module has a symbol for the vtable "
					"of %s; the compiler omits the vtable "
					"of a class that is never instantiated",
					type->name);
			return error_set(
				err, "%s %s; look for a class that holds one",
				type->name, NO_VTABLE);
		}
	}
	return suggest(hierarchy, name, err);
}

static void select_class(struct hierarchy *hierarchy, struct cxx_class *class,
			 bool exact)
{
	class->selected = true;
	array_each (vtable, &hierarchy->vtables)
		(*vtable)->class->selected |=
			!exact &&
			hierarchy_descends(hierarchy, (*vtable)->class, class);
	if (class->has_vtable || !hierarchy_type(class))
		return;

	Dwarf_Die die = class->type->die;

	if (!class_is_dynamic(&die))
		warnings_add_damage(hierarchy->target->warnings,
				    "%s %s; only objects of its subclasses "
				    "that have virtual functions are listed",
				    class->name, NO_VTABLE);
}

/* Warn of classes with unknown bases. This also loads the bases from DWARF. */
static void check_bases(struct hierarchy *hierarchy, bool exact)
{
	const struct cxx_class *first = NULL;
	size_t count = 0;

	array_each (vtable, &hierarchy->vtables) {
		struct cxx_class *class = (*vtable)->class;

		hierarchy_descends(hierarchy, class, NULL);
		if (!class->bases_known && count++ == 0)
			first = class;
	}
	if (first && !exact)
		warnings_add_damage(
			hierarchy->target->warnings,
			"subclasses may be missed: %s and %zu more "
			"have neither RTTI nor debug information to "
			"name their bases",
			first->name, count - 1);
}

bool class_match_select(struct hierarchy *hierarchy, const char *name,
			bool exact, struct error *err)
{
	bool found = false;

	if (!name) {
		array_each (class, &hierarchy->classes)
			(*class)->selected = true;
		return true;
	}
	check_bases(hierarchy, exact);
	for (int loose = 0; loose <= 1 && !found; loose++)
		for (size_t i = 0; i < hierarchy->classes.count; i++) {
			struct cxx_class *class = hierarchy->classes.items[i];

			if (!interrupt_pending &&
			    matches(class->name, name, loose)) {
				select_class(hierarchy, class, exact);
				found = true;
			}
		}
	if (!found)
		explain_absence(hierarchy, name, err);
	return hierarchy_check(hierarchy, err) && found;
}
