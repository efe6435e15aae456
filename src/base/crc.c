#include "base/crc.h"

#include "base/util.h"

uint32_t crc_of(const void *bytes, size_t size)
{
	uint32_t table[256];
	uint32_t crc = UINT32_MAX;

	for (uint32_t i = 0; i < COUNT_OF(table); i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] =
				table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
	}
	for (size_t i = 0; i < size; i++)
		crc = crc >> 8 ^
		      table[(uint8_t)(crc ^ ((const uint8_t *)bytes)[i])];
	return ~crc;
}
