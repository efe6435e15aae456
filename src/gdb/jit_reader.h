/*
 * An unwinder that follows the detours. It uses GDB's JIT reader interface,
 * which needs neither Python nor Guile.
 */
#pragma once

#include "arch/arch.h"

/* The interface names registers by their DWARF numbers, the pc included. */
static inline bool gdb_reader_supports(const struct arch *arch)
{
	return arch->dwarf_pc != REG_NONE;
}

/* Load our reader, unless it is loaded. GDB can have only one JIT reader. */
bool gdb_reader_load(struct error *err);
