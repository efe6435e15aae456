/* A reference in an answer: who holds it, and in what. */
#pragma once

#include "commands/command.h"
#include "heap/references.h"

/* Add a line or an item to the answer. */
bool holder_report(struct request *request, struct address_map *map,
		   const struct reference *reference, bool in_chain,
		   struct error *err);
