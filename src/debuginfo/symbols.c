#include "debuginfo/symbols.h"

#include "debuginfo/image.h"
#include "debuginfo/mini_debuginfo.h"

enum { VERSION_HIDDEN = 0x8000 };

struct symbol_reader {
	struct image *image;
	struct image *file; /* IMAGE, or its MiniDebugInfo */
	Elf_Data *data;
	Elf_Data *versions; /* only for .dynsym; .symtab has them in names */
	size_t names;
	int next;
	bool is_last; /* no other table follows */
};

static bool open_table(struct symbol_reader *reader, struct image *file,
		       const char *name, unsigned type)
{
	GElf_Shdr header;
	Elf_Scn *section = image_section(file, name, &header);

	if (!section || header.sh_type != type)
		return false;
	*reader = (struct symbol_reader){
		.image = reader->image,
		.file = file,
		.data = image_section_data(file, section),
		.names = header.sh_link,
		.is_last = type == SHT_SYMTAB,
	};
	if (type == SHT_DYNSYM)
		reader->versions = elf_getdata(
			image_section(file, ".gnu.version", &header), NULL);
	return true;
}

static struct symbol_reader start_reading(struct image *image)
{
	struct symbol_reader reader = { .image = image };

	if (!open_table(&reader, image, ".symtab", SHT_SYMTAB))
		open_table(&reader, image, ".dynsym", SHT_DYNSYM);
	return reader;
}

/* After .dynsym, go on to the MiniDebugInfo, which has the other symbols. */
static bool next_entry(struct symbol_reader *reader, GElf_Sym *out)
{
	struct symbol_index *index = &reader->image->symbols;

	while (!reader->data ||
	       !gelf_getsym(reader->data, reader->next++, out)) {
		if (reader->is_last)
			return false;
		if (!index->mini && !index->mini_problem)
			index->mini = mini_debuginfo_open(reader->image,
							  &index->mini_problem);
		if (!index->mini ||
		    !open_table(reader, index->mini, ".symtab", SHT_SYMTAB))
			return false;
	}
	return true;
}

/* Read the next definition. Its name may still have a version. */
static bool read_symbol(struct symbol_reader *reader, struct symbol *out,
			int *type)
{
	const struct image *image = reader->image;
	GElf_Sym raw;

	while (next_entry(reader, &raw)) {
		GElf_Versym version = 0;

		if (raw.st_shndx == SHN_UNDEF)
			continue;
		if (reader->versions)
			gelf_getversym(reader->versions, reader->next - 1,
				       &version);
		*type = GELF_ST_TYPE(raw.st_info);
		*out = (struct symbol){
			.address = raw.st_value,
			.size = raw.st_size,
			.name = elf_strptr(reader->file->elf, reader->names,
					   raw.st_name),
			.thread_local = *type == STT_TLS,
			.global = GELF_ST_BIND(raw.st_info) != STB_LOCAL,
			.obsolete = version & VERSION_HIDDEN,
		};
		out->thumb = image->header.e_machine == EM_ARM &&
			     *type == STT_FUNC && (raw.st_value & 1);
		out->address -= out->thumb;

		/* prelink moves a file, but not its MiniDebugInfo. */
		if (!out->thread_local)
			out->address += image->text - reader->file->text;
		if (out->name)
			return true;
	}
	return false;
}

/*
 * Remove the version from SYMBOL's name. A .symtab has NAME@@VERSION for the
 * default version, and NAME@VERSION for others. False means no memory.
 */
static bool strip_version(struct image *image, struct symbol *symbol)
{
	struct map *names = &image->symbols.plain_names;
	const char *mark = strchr(symbol->name, '@');

	if (!mark || mark == symbol->name)
		return true;

	char *plain = map_get(names, (uintptr_t)symbol->name);

	if (!plain) {
		plain = strndup(symbol->name, mark - symbol->name);
		if (!plain || !map_put(names, (uintptr_t)symbol->name, plain)) {
			free(plain);
			return no_memory_note();
		}
	}
	symbol->obsolete = mark[1] != '@';
	symbol->name = plain;
	return true;
}

/* Of several names for one address, the best known sorts last. */
static int by_address_then_preference(const void *left, const void *right)
{
	const struct symbol *a = left;
	const struct symbol *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	if (a->global != b->global)
		return COMPARE(a->global, b->global);
	if (a->obsolete != b->obsolete)
		return COMPARE(b->obsolete, a->obsolete);

	size_t a_underscores = strspn(a->name, "_");
	size_t b_underscores = strspn(b->name, "_");

	return a_underscores != b_underscores
		       ? COMPARE(b_underscores, a_underscores)
		       : strcmp(b->name, a->name);
}

/* NULL means no memory. */
static const struct symbol_list *list_of(struct image *image, bool variables)
{
	struct symbol_list *symbols = variables ? &image->symbols.variables
						: &image->symbols.functions;

	if (symbols->built)
		return symbols;

	struct symbol_reader reader = start_reading(image);
	struct symbol symbol;
	int type;

	/* A lack of memory may have cut an earlier try short. */
	symbols->list.count = 0;
	while (read_symbol(&reader, &symbol, &type)) {
		bool fits = variables
				    ? type == STT_OBJECT
				    : type == STT_FUNC || type == STT_GNU_IFUNC;

		if (fits && symbol.size &&
		    !(strip_version(image, &symbol) &&
		      array_add(&symbols->list, symbol))) {
			array_fini(&symbols->list);
			no_memory_note();
			return NULL;
		}
	}
	array_sort(&symbols->list, by_address_then_preference);

	/* A lack of memory may have hidden a table: then try again later. */
	symbols->built = (reader.data && reader.is_last) || !no_memory_noted();
	return symbols;
}

void symbol_index_fini(struct symbol_index *index)
{
	array_fini(&index->functions.list);
	array_fini(&index->variables.list);
	map_fini(&index->plain_names, free);
	image_release(index->mini);
}

static bool find_at(const struct symbol_list *symbols, uint64_t address,
		    struct symbol *out)
{
	const struct symbol *found =
		symbols ? array_floor(&symbols->list, address) : NULL;

	if (!found || address - found->address >= found->size)
		return false;
	*out = *found;
	return true;
}

bool symbol_at(struct image *image, uint64_t address, struct symbol *out)
{
	return find_at(list_of(image, false), address, out);
}

bool symbol_variable_at(struct image *image, uint64_t address,
			struct symbol *out)
{
	return find_at(list_of(image, true), address, out);
}

const struct symbol_list *symbol_variables(struct image *image)
{
	return list_of(image, true);
}

bool symbol_name_is(const char *symbol_name, const char *name)
{
	if (!string_starts(symbol_name, name))
		return false;

	char next = symbol_name[strlen(name)];

	return next == '\0' || next == '.';
}

static bool ends_name(const char *suffix)
{
	return !*suffix || *suffix == '@' ||
	       string_starts_any(suffix, ".lto_priv.", ".llvm.");
}

bool symbol_named(struct image *image, const char *name, struct symbol *out)
{
	struct symbol_reader reader = start_reading(image);
	size_t length = strlen(name);
	struct symbol symbol;
	bool found = false;
	int type;

	while ((!found || out->obsolete) &&
	       read_symbol(&reader, &symbol, &type))
		if (strncmp(symbol.name, name, length) == 0 &&
		    ends_name(symbol.name + length) &&
		    strip_version(image, &symbol)) {
			*out = symbol;
			found = true;
		}
	return found;
}
