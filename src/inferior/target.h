/*
 * The memory, OS threads and modules of a program, live or in a core. A target
 * lasts for one command, so nothing that it has cached is out of date.
 */
#pragma once

#include "arch/arch.h"
#include "base/bytes.h"
#include "base/map.h"
#include "base/no_memory.h"
#include "base/text.h"
#include "base/warnings.h"
#include "debuginfo/module.h"

/* The signal that stopped a thread. Zeroed if there was none. */
struct signal_info {
	int number;
	bool sent; /* sent by a process, not caused by a fault */
	int sender;
	bool has_address;
	uint64_t address;
};

struct os_thread {
	int tid;
	struct signal_info signal;
	bool is_in_group_stop; /* SIGSTOP had stopped it before any debugger
				  came */
	struct regs regs;

	/* Only in a kernel core. The first thread has the process's totals. */
	uint64_t user_us, system_us;
};

/* A file as the target has it mapped. */
struct mapping {
	uint64_t start, end;
	char *path;
	char *source; /* the path at which we can read it */
};

typedef bool range_visit(void *context, uint64_t start, uint64_t end,
			 struct error *err);

/* A range of a target's memory that is in our own memory. It may be empty. */
struct target_window {
	uint64_t address;
	size_t size;
	const uint8_t *bytes;
};

/* The source of a target's memory. Each kind has this as its first member. */
struct memory {
	/* Return how many bytes could be read before the first missing one. */
	size_t (*read)(struct memory *memory, uint64_t address, void *buffer,
		       size_t size);
	/* Visit the ranges that the program has written. NULL if unknown. */
	bool (*each_written)(struct memory *memory, range_visit *visit,
			     void *context, struct error *err);
	void (*free)(struct memory *memory);
	bool uncached; /* its bytes change, so the target must not cache them */

	/* Only for live/memory_copy.h, else NULL. READ bypasses the copy. */
	void (*record_read)(struct memory *memory, uint64_t address,
			    size_t size);
	bool (*find_copy)(struct memory *memory, uint64_t address,
			  struct target_window *out);
};

enum target_kind {
	TARGET_CORE,
	TARGET_PROCESS,
	TARGET_REMOTE,
};

/* What a command must read from a live process while it is stopped. */
enum stop_scope {
	STOP_SCOPE_WAITS, /* the stacks, and what each coroutine waits for */
	STOP_SCOPE_STACKS,
	STOP_SCOPE_STATES,
	STOP_SCOPE_MEMORY,
	STOP_SCOPE_FILES, /* only the list of its files, so no stop */
	STOP_SCOPE_WATCH, /* nothing: the command expects it to keep running */
};

enum {
	TARGET_PREFETCH_MAX = 1 << 14,
	TARGET_BLOCK_SIZE = 4096,
	TARGET_BLOCKS = 64,
};

struct target_block {
	uint64_t address;
	size_t size; /* how much of it could be read */
	uint8_t bytes[TARGET_BLOCK_SIZE];
};

struct target {
	enum target_kind kind;
	const struct arch *arch;
	bool big_endian;
	int pid;
	int selected_tid; /* the user's current thread, or 0 */
	int tid_base; /* in a core from st_export; see core_notes.h. Else 0 */
	ARRAY(struct os_thread) threads;
	bool is_served;	  /* the debugger has it through `stplugin serve` */
	bool truncated;	  /* a core whose end is missing */
	bool memory_lost; /* other memory is damaged, or was not read */
	bool running_while_read; /* a process that is not stopped */
	bool running_now;	 /* it may have changed since it was read */

	/* Stop the process again while LOOK runs. NULL if we may not. */
	bool (*while_stopped)(const struct target *target,
			      void (*look)(void *context), void *context);
	enum stop_scope stop_scope;
	uint64_t core_mtime_us; /* when the core was written; else 0 */
	uint64_t stopped_at;	/* by clock_now, if we stopped it; else 0 */
	size_t region_count;	/* all its mappings; 0 if unknown */
	bool threads_lost;	/* a damaged core may lack some threads */
	ARRAY(struct module) modules; /* by address */
	ARRAY(struct mapping) mappings;
	struct json_t *saved_facts; /* see live/process_facts.h; or NULL */
	char *sysroot;		    /* where copies of its files are, or NULL */
	uint64_t program_headers, entry, vdso; /* from the auxv; 0 if unknown */
	uint64_t page_size;		       /* from the auxv; else 4096 */
	uint64_t non_address_bits;   /* mode or signature bits in a pc */
	bool debugger_lacks_program; /* or it has the wrong program */
	struct memory *memory;
	struct warnings *warnings;
	struct target_window window;
	uint64_t last_record; /* for target_read_record */
	uint8_t prefetched[TARGET_PREFETCH_MAX];
	struct target_block blocks[TARGET_BLOCKS];
};

/* An empty target for core_attach or process_attach to fill, or NULL. */
struct target *target_new(struct warnings *warnings, struct error *err);
void target_free(struct target *target);

/* Take the ABI and the byte order from an ELF header. */
bool target_set_abi(struct target *target, const unsigned char *ident,
		    unsigned machine, struct error *err);

/*
 * Add IMAGE, whose .text is at TEXT, as a module or as the debug file of the
 * module there. The target releases IMAGE, on failure too.
 */
bool target_add_image(struct target *target, struct image *image,
		      const char *path, uint64_t text, bool is_program,
		      struct error *err);
const struct module *target_module_at(const struct target *target,
				      uint64_t address);

/* NULL if it is unknown. */
const struct module *target_program(const struct target *target);

/* The module that holds AddressSanitizer's runtime, or NULL. */
const struct module *target_sanitizer(const struct target *target);

static inline bool target_is_sanitized(const struct target *target)
{
	return target_sanitizer(target) != NULL;
}

/* False for a thread that st_export made from a coroutine. */
static inline bool target_thread_is_real(const struct target *target,
					 const struct os_thread *thread)
{
	return !target->tid_base || thread->tid <= target->tid_base;
}

/* Warn of the debug information that lookups so far could not use. */
void target_check_files(const struct target *target);

/* Read through a cache of blocks. Absent memory is a failure, never zeros. */
bool target_read(struct target *target, uint64_t address, void *buffer,
		 size_t size);

/* Read an integer's current value, bypassing the cache and any copy. */
bool target_read_now(const struct target *target, uint64_t address,
		     unsigned size, uint64_t *out);

/* Read START to END in one call. This replaces the last prefetched range. */
void target_prefetch(struct target *target, uint64_t start, uint64_t end);

/* Read START to END, just so that live/memory_copy.h keeps it. */
void target_touch(struct target *target, uint64_t start, uint64_t end);

/* The same for its dry run, where it is enough to note the range. */
void target_expect(struct target *target, uint64_t start, uint64_t end);

/*
 * As target_read, for one of many small structs. Unless they lie close
 * together, it does not read the block around each.
 */
bool target_read_record(struct target *target, uint64_t address, void *buffer,
			size_t size);

/* Drop the cached blocks and the prefetched range. */
void target_clear_cache(struct target *target);

/* Read from the file if we can: cores lack code, and breakpoints change it. */
bool target_read_code(struct target *target, uint64_t address, void *buffer,
		      size_t size);

/* Read a module's word, from its file if a core lacks that unchanged page. */
bool target_read_constant(struct target *target, uint64_t address,
			  uint64_t *out);

/* Add a string constant to OUT. False if it is empty, or reaches LIMIT. */
bool target_read_literal(struct target *target, uint64_t address, size_t limit,
			 struct text *out);

/* False if the string does not end within SIZE. OUT then has its start. */
bool target_read_string(struct target *target, uint64_t address, char *out,
			size_t size);

/* Read an unsigned integer of SIZE bytes. OUT is changed only on success. */
static inline bool target_read_uint(struct target *target, uint64_t address,
				    unsigned size, uint64_t *out)
{
	const struct target_window *window = &target->window;
	uint64_t offset = address - window->address;
	uint8_t copy[8];
	const uint8_t *bytes = copy;

	if (offset < window->size && size <= window->size - offset)
		bytes = window->bytes + offset;
	else if (!target_read(target, address, copy, size))
		return false;
	*out = bytes_load(bytes, size, target->big_endian);
	return true;
}

static inline bool target_read_word(struct target *target, uint64_t address,
				    uint64_t *out)
{
	return target_read_uint(target, address, target->arch->word_size, out);
}

/* The word at BYTES, which were read from the target. */
static inline uint64_t target_word(const struct target *target,
				   const uint8_t *bytes)
{
	return bytes_load(bytes, target->arch->word_size, target->big_endian);
}

/* VALUE, truncated to the target's word size. */
static inline uint64_t target_wrap(const struct target *target, uint64_t value)
{
	return target->arch->word_size == 4 ? (uint32_t)value : value;
}
