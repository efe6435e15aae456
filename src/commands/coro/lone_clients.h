/* SRS's clients that have no coroutine, such as HLS viewers. */
#pragma once

#include "commands/coro/filter.h"

/*
 * Add to the answer those that FILTER chooses by their id, address or stream.
 */
void lone_clients_answer(struct request *request, const struct filter *filter);
