#include "debuginfo/build_id.h"

#include "base/util.h"

#include <stdint.h>
#include <stdio.h>

char *build_id_format(const void *id, size_t size, char out[BUILD_ID_TEXT_MAX])
{
	*out = '\0';
	for (size_t i = 0; i < size && i < BUILD_ID_MAX; i++)
		snprintf(out + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
	return out;
}

char *build_id_debug_path(const char *hex, char out[PATH_MAX])
{
	snprintf(out, PATH_MAX, DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", hex,
		 hex + strnlen(hex, 2));
	return out;
}

char *build_id_cache_path(const char *neighbour, const char *hex,
			  char out[PATH_MAX])
{
	snprintf(out, PATH_MAX, "%.*s../%s/debuginfo",
		 (int)(path_name(neighbour) - neighbour), neighbour, hex);
	return out;
}
