/*
 * An unwinder that follows the detours, by way of GDB's JIT reader interface,
 * which needs neither Python nor Guile.
 */
#pragma once

#include "arch/arch.h"

/* The interface names registers by their DWARF numbers, the pc included. */
static inline bool gdb_reader_can_serve(const struct arch *arch)
{
	return arch->dwarf_pc != REG_NONE;
}

/* Take GDB's one slot for a JIT reader, unless we have it. */
bool gdb_reader_load(struct error *err);
