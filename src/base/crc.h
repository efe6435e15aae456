/* The CRC-32 of gzip and of .gnu_debuglink. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint32_t crc_of(const void *bytes, size_t size);
