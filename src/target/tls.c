#include "target/tls.h"

/* The program's own block ends at the thread pointer. */
static uint64_t program_block(const GElf_Phdr *tls, uint64_t thread_pointer)
{
	uint64_t align = tls->p_align ? tls->p_align : 1;
	uint64_t padding = -(tls->p_vaddr + tls->p_memsz) & (align - 1);

	return thread_pointer - tls->p_memsz - padding;
}

size_t tls_candidates(struct target *target, const struct os_thread *thread,
		      const struct module *module,
		      uint64_t blocks[TLS_BLOCKS_MAX])
{
	/* It is 0 until the C library has started. */
	if (!regs_has(&thread->regs, REG_THREAD_POINTER) ||
	    !thread->regs.value[REG_THREAD_POINTER])
		return 0;

	uint64_t pointer = thread->regs.value[REG_THREAD_POINTER];
	size_t word = target->arch->word_size;

	if (module->is_program) {
		blocks[0] = program_block(&module->image->tls, pointer);
		return 1;
	}

	/* glibc and musl lay the vector of blocks out differently: take it all.
	 */
	uint64_t vector;
	size_t count = 0;

	if (!target_read_word(target, pointer + word, &vector))
		return 0;
	while (count < TLS_BLOCKS_MAX &&
	       target_read_word(target, vector + count * word, &blocks[count]))
		count++;
	return count;
}
