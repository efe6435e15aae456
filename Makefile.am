ACLOCAL_AMFLAGS = -I build-aux

AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(srcdir)/src \
	-include base/old_libc.h \
	$(LIBDW_CFLAGS) $(TRACEEVENT_CFLAGS) $(ZSTD_CFLAGS) $(LZ4_CFLAGS) \
	$(LZMA_CFLAGS) $(ZLIB_CFLAGS) $(JANSSON_CFLAGS)
# -fexceptions: GDB's C++ exceptions may pass through our unwinder.
AM_CFLAGS = -std=gnu11 -fvisibility=hidden -fexceptions -Wall -Wextra \
	-Wshadow -Wstrict-prototypes -Wmissing-prototypes $(OLD_GCC_CFLAGS) $(WERROR)

AR_FLAGS = cr
ARFLAGS = cr

EXTRA_DIST = README.md README.zh-CN.md LICENSE debian dev docs portable \
	.clang-format .clang-tidy .flake8
CLEANFILES =

include src/local.mk
include guile/local.mk
include tests/local.mk
