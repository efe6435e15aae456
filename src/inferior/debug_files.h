/* Separate debug files, where no debugger has found them for us. */
#pragma once

#include "inferior/target.h"

/*
 * Pair each module that lacks DWARF with its file, by build ID or debug link.
 * That may take a download, so a live target must not be stopped yet.
 */
bool debug_files_add(struct target *target, struct error *err);
