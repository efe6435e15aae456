AC_INIT([stplugin], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux])
AC_CONFIG_SRCDIR([src/gdb/stplugin.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])

PKG_CHECK_MODULES([LIBDW], [libdw >= 0.176 libelf], [],
  [AC_MSG_ERROR([libdw is missing: install libdw-dev or elfutils-devel])])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11], [],
  [AC_MSG_ERROR([Jansson is missing: install libjansson-dev or jansson-devel])])
PKG_CHECK_MODULES([ZLIB], [zlib], [],
  [AC_MSG_ERROR([zlib is missing: install zlib1g-dev or zlib-devel])])
AC_CHECK_HEADER([gdb/jit-reader.h], [],
  [AC_MSG_ERROR([gdb/jit-reader.h is missing: install gdb])])
AC_SEARCH_LIBS([dladdr], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

dnl STPLUGIN_OPTIONAL(name, Debian package, what it gives, test)
dnl The test sets found=yes. --with-NAME insists, and --without-NAME declines.
AC_DEFUN([STPLUGIN_OPTIONAL], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [do without $3])])
  found=no
  AS_IF([test "$with_$1" != no], [$4])
  AS_CASE([$found.$with_$1],
    [yes.*], [AC_DEFINE(m4_toupper([HAVE_$1]), [1], [Define for $3.])],
    [no.yes], [AC_MSG_ERROR([$1 is missing: install $2])],
    [no.], [AC_MSG_WARN([for $3, install $2])])])

dnl STPLUGIN_LIBRARY(variable, header, library, function, includes)
AC_DEFUN([STPLUGIN_LIBRARY], [AC_SUBST([$1_LIBS])
  AC_CHECK_HEADER([$2],
    [AC_CHECK_LIB([$3], [$4], [found=yes $1_LIBS=-l$3])], [], [$5])])

dnl STPLUGIN_MODULE(variable, pkg-config module)
AC_DEFUN([STPLUGIN_MODULE], [PKG_CHECK_MODULES([$1], [$2], [found=yes], [:])])

STPLUGIN_OPTIONAL([libiberty], [libiberty-dev], [demangled C++ names],
  [STPLUGIN_LIBRARY([IBERTY], [libiberty/demangle.h], [iberty],
    [cplus_demangle_v3], [[#define HAVE_DECL_BASENAME 1]])])
STPLUGIN_OPTIONAL([libpfm], [libpfm4-dev], [the names of native events],
  [STPLUGIN_LIBRARY([PFM], [perfmon/pfmlib_perf_event.h], [pfm],
    [pfm_initialize])])
STPLUGIN_OPTIONAL([libipt], [libipt-dev], [pmu_trace on x86],
  [STPLUGIN_LIBRARY([IPT], [intel-pt.h], [ipt], [pt_blk_event])])
STPLUGIN_OPTIONAL([libtraceevent], [libtraceevent-dev],
  [the fields of tracepoints],
  [STPLUGIN_MODULE([TRACEEVENT], [libtraceevent >= 1.3])])
STPLUGIN_OPTIONAL([zstd], [libzstd-dev], [cores and DWARF packed by zstd],
  [STPLUGIN_MODULE([ZSTD], [libzstd])])
STPLUGIN_OPTIONAL([lz4], [liblz4-dev], [cores packed by lz4],
  [STPLUGIN_MODULE([LZ4], [liblz4])])
STPLUGIN_OPTIONAL([lzma], [liblzma-dev], [cores packed by xz, and MiniDebugInfo],
  [STPLUGIN_MODULE([LZMA], [liblzma])])
STPLUGIN_OPTIONAL([ncurses], [libncurses-dev], [the screen of st_top],
  [STPLUGIN_MODULE([NCURSES], [ncursesw])])
AC_SUBST([CODEC_LIBS], ['$(ZSTD_LIBS) $(LZ4_LIBS) $(LZMA_LIBS)'])

AC_PATH_PROGS([GUILD], [guild-3.0 guild3.0 guild])
STPLUGIN_OPTIONAL([guile], [guile-3.0-dev], [a GDB with Guile],
  [AS_IF([test -n "$GUILD"], [STPLUGIN_MODULE([GUILE], [guile-3.0])])])
AM_CONDITIONAL([HAVE_GUILE], [test "$found" = yes])
AS_IF([test "$cross_compiling" = yes], [AC_SUBST([GUILD_FLAGS], [-T$host])])

PKG_CHECK_MODULES([CUNIT], [cunit], [have_cunit=yes], [have_cunit=no])
AM_CONDITIONAL([HAVE_CUNIT], [test "$have_cunit" = yes])

dnl STPLUGIN_TRY_TEST_CC(compiler, flags, if it links, if not)
AC_DEFUN([STPLUGIN_TRY_TEST_CC], [
  plain_CC=$CC
  TEST_CC=$1 SANITIZE=$2
  CC="$TEST_CC $SANITIZE"
  AC_LINK_IFELSE([AC_LANG_PROGRAM], [CC=$plain_CC; $3], [CC=$plain_CC; $4])])

AC_MSG_CHECKING([how to build the tests])
sanitizers='-fsanitize=address,undefined -fno-sanitize-recover=all'
have_fuzzer=no
AS_IF([test "$cross_compiling" = no],
  [STPLUGIN_TRY_TEST_CC([clang], ["$sanitizers -fsanitize=fuzzer-no-link"],
    [have_fuzzer=yes], [:])])
AS_IF([test "$have_fuzzer" = no],
  [STPLUGIN_TRY_TEST_CC([$CC], [$sanitizers], [:], [SANITIZE=])])
AC_MSG_RESULT([$TEST_CC $SANITIZE])
AC_SUBST([TEST_CC])
AC_SUBST([SANITIZE])
AM_CONDITIONAL([HAVE_FUZZER], [test "$have_fuzzer" = yes])

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [turn compiler warnings into errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

dnl Before version 11, GCC warns wrongly of initializers such as `.a[0].b = 1`.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int check[__GNUC__ >= 11 ? 1 : -1];]])], [],
  [AC_SUBST([OLD_GCC_CFLAGS], [-Wno-missing-field-initializers])])

AC_ARG_ENABLE([static-tool],
  [AS_HELP_STRING([--enable-static-tool], [link the shell tool statically])])
AS_IF([test "$enable_static_tool" = yes], [AC_SUBST([TOOL_LINK], [-all-static])])

AC_ARG_WITH([gdbinit-dir],
  [AS_HELP_STRING([--with-gdbinit-dir=DIR],
    [where GDB reads scripts at start-up @<:@SYSCONFDIR/gdb/gdbinit.d@:>@])],
  [], [with_gdbinit_dir='${sysconfdir}/gdb/gdbinit.d'])
AC_SUBST([gdbinitdir], [$with_gdbinit_dir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
