/*
 * MiniDebugInfo: the symbols that a stripped file does not export, kept as a
 * compressed ELF file in its section .gnu_debugdata. RPMs usually have it.
 */
#pragma once

struct image;

/*
 * That file, for the caller to release; or NULL. If IMAGE has one that cannot
 * be read, FLAW says why, or else IMAGE is marked as starved.
 */
struct image *mini_debuginfo_open(struct image *image, const char **problem);
