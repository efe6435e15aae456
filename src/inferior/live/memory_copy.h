/*
 * A copy of the memory that a command needs, taken during one brief stop.
 *
 * First the command's reads are rehearsed on the running process, and their
 * ranges are recorded. The stop then copies those ranges in a few large calls.
 * Any other page that is read during the stop is copied too, or noted as
 * missing.
 */
#pragma once

#include "inferior/target.h"

/* Wrap TARGET's memory, and start to record its reads. */
bool memory_copy_install(struct target *target, struct error *err);

/*
 * The rest need that wrapper. While IS_STEADY, the reads are of memory that
 * will not change, which is then copied before the stop.
 */
void memory_copy_record_steady(struct target *target, bool is_steady);

/* Allocate room for the recorded ranges. */
bool memory_copy_prepare(struct target *target, struct error *err);

/* Once the process is stopped: copy the ranges, and then each page read. */
void memory_copy_take(struct target *target);

/* Once the process runs again: read from it whatever was not copied. */
void memory_copy_seal(struct target *target);
