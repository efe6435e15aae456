/*
 * MiniDebugInfo: the symbols that a stripped file does not export, kept as a
 * compressed ELF file in its section .gnu_debugdata. RPMs usually have it.
 */
#pragma once

struct image;

/*
 * Return that file, for the caller to release; or NULL. If it exists but cannot
 * be read, either *PROBLEM says why or a lack of memory is noted.
 */
struct image *mini_debuginfo_open(struct image *image, const char **problem);
