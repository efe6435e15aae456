#include "inferior/tls.h"

static uint64_t program_block(const struct arch *arch, const GElf_Phdr *tls,
			      uint64_t pointer)
{
	uint64_t mask = tls->p_align ? tls->p_align - 1 : 0;

	if (arch->tls_style == TLS_BELOW_POINTER)
		return pointer - tls->p_memsz -
		       (-(tls->p_vaddr + tls->p_memsz) & mask);
	if (arch->tls_style == TLS_AFTER_HEADER)
		return pointer + ((2UL * arch->word_size + mask) & ~mask);
	return pointer;
}

/* Where glibc keeps the pointer to the dynamic thread vector (DTV). */
static uint64_t vector_slot(const struct arch *arch, uint64_t pointer)
{
	if (arch->tls_style == TLS_BELOW_POINTER)
		return pointer + arch->word_size;
	return arch->tls_style == TLS_AFTER_HEADER
		       ? pointer
		       : pointer - 2UL * arch->word_size;
}

size_t tls_candidates(struct target *target, const struct os_thread *thread,
		      const struct module *module,
		      uint64_t blocks[TLS_BLOCKS_MAX])
{
	/* The thread pointer is 0 until the C library has started. */
	if (!regs_has(&thread->regs, REG_THREAD_POINTER) ||
	    !thread->regs.value[REG_THREAD_POINTER])
		return 0;

	uint64_t pointer = thread->regs.value[REG_THREAD_POINTER];
	size_t word = target->arch->word_size;

	/* On these ABIs, the word at the thread pointer is that pointer. */
	uint64_t self;

	if (target->arch->tls_style == TLS_BELOW_POINTER &&
	    (!target_read_word(target, pointer, &self) || self != pointer))
		return 0;
	if (module->is_program) {
		blocks[0] = program_block(target->arch, &module->image->tls,
					  pointer);
		return 1;
	}

	/* glibc and musl lay out the DTV differently, so try every word. */
	uint64_t vector;
	size_t count = 0;

	if (!target_read_word(target, vector_slot(target->arch, pointer),
			      &vector))
		return 0;
	while (count < TLS_BLOCKS_MAX &&
	       target_read_word(target, vector + count * word, &blocks[count]))
		count++;
	return count;
}
