#include "base/real_number.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

bool real_parse(const char **at, double *out)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	char *end;

	if (!plain)
		return false;

	double value = strtod_l(*at, &end, plain);

	freelocale(plain);
	if (end == *at || !isfinite(value))
		return false;
	*at = end;
	*out = value;
	return true;
}
