#include "diagnose/last_words.h"

#include "cxx/rtti.h"
#include "debuginfo/demangle.h"
#include "heap/malloc/glibc.h"
#include "inferior/tls.h"

enum {
	MESSAGE_MAX = 1024,
	STATIC_TLS_MAX =
		1 << 20, /* from the thread pointer to a library's block */
	TLS_SEARCH_MAX = 1 << 14,
	BASES_MAX = 8,
};

void last_words_fini(struct last_words *words)
{
	text_fini(&words->message);
	text_fini(&words->exception);
}

static void add_string_at(struct target *target, uint64_t address,
			  struct text *out)
{
	char text[MESSAGE_MAX];

	target_read_string(target, address, text, sizeof(text));
	for (size_t size = strlen(text); size && text[size - 1] == '\n';)
		text[--size] = '\0';
	if (*text)
		text_add(out, text);
}

/* glibc keeps the message after a 4-byte size. */
static void read_message(struct target *target, const struct module *libc,
			 struct text *out)
{
	struct symbol symbol;
	uint64_t record;

	if (module_symbol_named(libc, "__abort_msg", &symbol) &&
	    target_read_word(target, symbol.address, &record) && record)
		add_string_at(target, record + 4, out);
}

/* Of the threads's blocks, only glibc's begins with a pointer into glibc. */
static int read_errno(struct target *target, const struct module *libc,
		      const struct os_thread *thread)
{
	uint64_t blocks[TLS_BLOCKS_MAX];
	size_t count = tls_candidates(target, thread, libc, blocks);
	struct symbol symbol;
	uint64_t value;

	if (!module_symbol_named(libc, "errno", &symbol) ||
	    !symbol.thread_local)
		return 0;
	for (size_t i = 0; i < count; i++)
		if (libc->is_program ||
		    (blocks[i] - thread->regs.value[REG_THREAD_POINTER] +
				     STATIC_TLS_MAX <
			     2UL * STATIC_TLS_MAX &&
		     target_read_word(target, blocks[i], &value) &&
		     module_holds(libc, value)))
			return target_read_uint(target,
						blocks[i] + symbol.address, 4,
						&value)
				       ? (int)value
				       : 0;
	return 0;
}

/* Both of the standard classes with a message have a pointer to it first. */
static bool has_what(struct target *target, uint64_t info)
{
	for (int i = 0; i < BASES_MAX; i++) {
		AUTO_TEXT struct text name = { 0 };
		uint64_t first;
		uint64_t count;

		if (rtti_read_name(target, info, &name) &&
		    string_is_any(name.data, "St13runtime_error",
				  "St11logic_error"))
			return true;
		if (!rtti_find_bases(target, info, &first, &count) ||
		    count != 1 || !target_read_constant(target, first, &info))
			break;
	}
	return false;
}

/*
 * Whether HEADER is a __cxa_exception. That begins with its type, and ends with
 * the unwinder's 32 bytes, which begin with a mark. The thrown object follows.
 */
static bool read_exception(struct target *target, uint64_t header,
			   struct last_words *words)
{
	static const uint64_t MARK = 0x474e5543432b2b00; /* GNUCC++ */
	uint64_t word = target->arch->word_size;
	uint64_t unwinder = header + (word == 8 ? 80 : 48);
	AUTO_TEXT struct text mangled = { 0 };
	uint64_t value;
	uint64_t info;

	if (!target_read_uint(target, unwinder, 8, &value) || value != MARK ||
	    !target_read_word(target, header, &info) ||
	    !rtti_read_name(target, info, &mangled))
		return false;
	if (!demangle_type(mangled.data, &words->exception))
		text_add(&words->exception, mangled.data);
	if (has_what(target, info) &&
	    target_read_word(target, unwinder + 32 + word, &value))
		add_string_at(target, value, &words->message);
	return true;
}

/*
 * std::terminate has caught it, so the library's thread-local data points to
 * it.
 */
static void find_exception(struct target *target,
			   const struct os_thread *thread,
			   struct last_words *words)
{
	array_each (module, &target->modules) {
		uint64_t blocks[TLS_BLOCKS_MAX];
		struct symbol symbol;
		uint64_t header;

		if (!module_symbol_named(module, "__cxa_get_globals", &symbol))
			continue;
		for (size_t i = tls_candidates(target, thread, module, blocks);
		     i-- > 0;)
			for (uint64_t at = 0;
			     at < MIN(module->image->tls.p_memsz,
				      TLS_SEARCH_MAX) &&
			     target_read_word(target, blocks[i] + at, &header);
			     at += target->arch->word_size)
				if (header &&
				    read_exception(target, header, words))
					return;
	}
}

void last_words_read(struct last_words *words, struct target *target,
		     const struct os_thread *thread, bool is_uncaught)
{
	const struct module *libc = glibc_module(target);

	if (is_uncaught)
		find_exception(target, thread, words);
	if (!libc)
		return;
	if (!words->exception.length)
		read_message(target, libc, &words->message);
	words->error = read_errno(target, libc, thread);
	/* MIPS numbers the later errors differently. */
	if (target->arch->machine == EM_MIPS && words->error > 34)
		words->error = 0;
}
