/* Finding separate debug files, when there is no GDB to find them. */
#pragma once

#include "inferior/target.h"

/*
 * Find a debug file for each module that lacks DWARF, by build ID or debug
 * link. This may download files, so call it before stopping a live target.
 */
bool debug_files_add(struct target *target, struct error *err);
