#include "base/spelling.h"

#include "base/util.h"

#include <ctype.h>
#include <string.h>

enum { NAME_SIZE_MAX = 256 };

size_t spelling_distance(const char *known, const char *name)
{
	size_t length = strnlen(name, NAME_SIZE_MAX);
	size_t row[NAME_SIZE_MAX + 1];

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *known; known++) {
		size_t diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			size_t swap = diagonal +
				      (tolower((unsigned char)*known) !=
				       tolower((unsigned char)name[i - 1]));

			diagonal = row[i];
			row[i] = MIN(swap, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}
