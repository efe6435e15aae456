#include "debuginfo/symbols.h"

#include "base/util.h"
#include "debuginfo/image.h"

struct symbol_reader {
	Elf *elf;
	Elf_Data *data;
	size_t names;
	int next;
	bool has_thumb;
};

static struct symbol_reader start_reading(struct image *image)
{
	GElf_Shdr header;
	Elf_Scn *section = image_section(image, ".symtab", &header);

	if (!section || header.sh_type != SHT_SYMTAB)
		section = image_section(image, ".dynsym", &header);
	if (!section)
		return (struct symbol_reader){ 0 };
	return (struct symbol_reader){ image->elf,
				       image_section_data(image, section),
				       header.sh_link, 0,
				       image->header.e_machine == EM_ARM };
}

/* Read the next definition. */
static bool read_symbol(struct symbol_reader *reader, struct symbol *out,
			int *type)
{
	GElf_Sym raw;

	while (reader->data &&
	       gelf_getsym(reader->data, reader->next++, &raw)) {
		if (raw.st_shndx == SHN_UNDEF)
			continue;
		*type = GELF_ST_TYPE(raw.st_info);
		*out = (struct symbol){
			.address = raw.st_value,
			.size = raw.st_size,
			.name = elf_strptr(reader->elf, reader->names,
					   raw.st_name),
			.thread_local = *type == STT_TLS,
			.global = GELF_ST_BIND(raw.st_info) != STB_LOCAL,
		};
		out->thumb = reader->has_thumb && *type == STT_FUNC &&
			     (raw.st_value & 1);
		out->address -= out->thumb;
		if (out->name)
			return true;
	}
	return false;
}

/* Of several names for one address, the one that people know sorts last. */
static int by_address_then_fame(const void *left, const void *right)
{
	const struct symbol *a = left;
	const struct symbol *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	if (a->global != b->global)
		return COMPARE(a->global, b->global);

	size_t a_marks = strspn(a->name, "_");
	size_t b_marks = strspn(b->name, "_");

	return a_marks != b_marks ? COMPARE(b_marks, a_marks)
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

	while (read_symbol(&reader, &symbol, &type)) {
		bool fits = variables
				    ? type == STT_OBJECT
				    : type == STT_FUNC || type == STT_GNU_IFUNC;

		if (fits && symbol.size && !array_add(&symbols->list, symbol)) {
			array_fini(&symbols->list);
			image->starved = true;
			return NULL;
		}
	}
	array_sort(&symbols->list, by_address_then_fame);
	symbols->built = reader.data || !image->starved;
	return symbols;
}

void symbol_index_fini(struct symbol_index *index)
{
	array_fini(&index->functions.list);
	array_fini(&index->variables.list);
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

bool symbol_named(struct image *image, const char *name, struct symbol *out)
{
	struct symbol_reader reader = start_reading(image);
	size_t length = strlen(name);
	int type;

	while (read_symbol(&reader, out, &type))
		if (strncmp(out->name, name, length) == 0 &&
		    (!out->name[length] ||
		     string_starts(out->name + length, ".lto_priv.") ||
		     string_starts(out->name + length, ".llvm.")))
			return true;
	return false;
}
