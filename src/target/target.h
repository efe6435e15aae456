/*
 * The bytes, OS threads and modules of a stopped program. A target lasts for
 * one command, so nothing that it has read can be stale.
 */
#pragma once

#include "arch/arch.h"
#include "base/bytes.h"
#include "base/caveats.h"
#include "base/map.h"
#include "debuginfo/module.h"

struct os_thread {
	int tid;
	struct regs regs;

	/* From a kernel core, where the first thread has its whole process's.
	 */
	uint64_t user_us, system_us;
};

/* A file as the target has it mapped. */
struct mapping {
	uint64_t start, end;
	char *path;
	char *source; /* where we may find it */
};

typedef bool range_visit(void *context, uint64_t start, uint64_t end,
			 struct error *err);

/* Where the bytes come from. Each kind embeds this as its first member. */
struct memory {
	/* Return how many bytes could be read before the first missing one. */
	size_t (*read)(struct memory *memory, uint64_t address, void *buffer,
		       size_t size);
	/* Visit the ranges that the program has written. NULL if unknown. */
	bool (*each_written)(struct memory *memory, range_visit *visit,
			     void *context, struct error *err);
	void (*free)(struct memory *memory);
};

enum target_kind {
	TARGET_CORE,
	TARGET_PROCESS,
	TARGET_REMOTE,
};

enum {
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
	bool threads_lost;	      /* some may be missing from that */
	ARRAY(struct module) modules; /* by address */
	ARRAY(struct mapping) mappings;
	char *sysroot; /* where copies of its files are, or NULL */
	uint64_t program_headers, entry, vdso; /* from the auxv; 0 if unknown */
	uint64_t not_code; /* the bits that are no part of a code address */
	bool debugger_lacks_program; /* it has none, or not the one that runs */
	struct memory *memory;
	struct scan *rider; /* see scan_memory; usually NULL */
	struct caveats *caveats;
	struct target_block blocks[TARGET_BLOCKS];
};

/* An empty target for core_attach or process_attach to fill, or NULL. */
struct target *target_new(struct caveats *caveats, struct error *err);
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

/* Read through a cache of blocks. Absent memory is a failure, never zeros. */
bool target_read(struct target *target, uint64_t address, void *buffer,
		 size_t size);

/* Empty that cache. */
void target_forget(struct target *target);

/* Prefers the module's file: cores lack code, and breakpoints change it. */
bool target_read_code(struct target *target, uint64_t address, void *buffer,
		      size_t size);

static inline struct target_block *target_block_for(struct target *target,
						    uint64_t address)
{
	return &target->blocks[hash_mix(address / TARGET_BLOCK_SIZE) %
			       TARGET_BLOCKS];
}

/* Read an unsigned integer of SIZE bytes. OUT is changed only on success. */
static inline bool target_read_uint(struct target *target, uint64_t address,
				    unsigned size, uint64_t *out)
{
	const struct target_block *block = target_block_for(target, address);
	uint64_t offset = address - block->address;
	uint8_t copy[8];
	const uint8_t *bytes = copy;

	if (offset < block->size && size <= block->size - offset)
		bytes = block->bytes + offset;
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

/* VALUE as the target's arithmetic would leave it. */
static inline uint64_t target_wrap(const struct target *target, uint64_t value)
{
	return target->arch->word_size == 4 ? (uint32_t)value : value;
}
