AC_INIT([stplugin], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux])
AC_CONFIG_SRCDIR([src/host/stplugin.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([LIBDW], [libdw >= 0.177 libelf], [],
  [AC_MSG_ERROR([libdw is missing: install libdw-dev or elfutils-devel])])
AC_CHECK_HEADER([gdb/jit-reader.h], [],
  [AC_MSG_ERROR([gdb/jit-reader.h is missing: install gdb])])
AC_SEARCH_LIBS([dladdr], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

AC_CHECK_HEADER([libiberty/demangle.h],
  [AC_CHECK_LIB([iberty], [cplus_demangle_v3], [IBERTY_LIBS=-liberty])], [],
  [#define HAVE_DECL_BASENAME 1])
AC_SUBST([IBERTY_LIBS])
AS_IF([test -n "$IBERTY_LIBS"],
  [AC_DEFINE([HAVE_LIBIBERTY], [1], [Define to demangle C++ names.])],
  [AC_MSG_WARN([C++ names will stay mangled: install libiberty-dev])])

AC_CHECK_HEADER([perfmon/pfmlib_perf_event.h],
  [AC_CHECK_LIB([pfm], [pfm_initialize], [PFM_LIBS=-lpfm])])
AC_SUBST([PFM_LIBS])
AS_IF([test -n "$PFM_LIBS"],
  [AC_DEFINE([HAVE_LIBPFM], [1], [Define to know the CPU's own events.])],
  [AC_MSG_WARN([the CPU's own events will lack names: install libpfm4-dev])])

AC_CHECK_HEADER([intel-pt.h],
  [AC_CHECK_LIB([ipt], [pt_blk_event], [IPT_LIBS=-lipt])])
AC_SUBST([IPT_LIBS])
AS_IF([test -n "$IPT_LIBS"],
  [AC_DEFINE([HAVE_LIBIPT], [1], [Define to decode instruction traces.])],
  [AC_MSG_WARN([pmu_trace will not work: on x86, install libipt-dev])])

PKG_CHECK_MODULES([TRACEEVENT], [libtraceevent],
  [AC_DEFINE([HAVE_LIBTRACEEVENT], [1], [Define to decode tracepoints.])],
  [AC_MSG_WARN([tracepoints will lack fields: install libtraceevent-dev])])

dnl STPLUGIN_CODEC(macro, pkg-config module, Debian package)
AC_DEFUN([STPLUGIN_CODEC], [PKG_CHECK_EXISTS([$2],
  [AC_DEFINE([HAVE_$1], [1], [Define to unpack cores with $2.])
   CODEC_LIBS="$CODEC_LIBS $($PKG_CONFIG --libs $2)"],
  [AC_MSG_WARN([some packed cores will not open: install $3])])])
STPLUGIN_CODEC([ZSTD], [libzstd], [libzstd-dev])
STPLUGIN_CODEC([LZ4], [liblz4], [liblz4-dev])
STPLUGIN_CODEC([LZMA], [liblzma], [liblzma-dev])
STPLUGIN_CODEC([ZLIB], [zlib], [zlib1g-dev])
AC_SUBST([CODEC_LIBS])

AC_ARG_WITH([guile],
  [AS_HELP_STRING([--without-guile], [do not build for a GDB with Guile])],
  [], [with_guile=check])
have_guile=no
AS_IF([test "$with_guile" != no],
  [PKG_CHECK_MODULES([GUILE], [guile-3.0], [have_guile=yes], [:])])
AC_PATH_PROGS([GUILD], [guild-3.0 guild3.0 guild])
AS_IF([test -z "$GUILD"], [have_guile=no])
AS_IF([test "$with_guile.$have_guile" = yes.no],
  [AC_MSG_ERROR([Guile is missing: install guile-3.0-dev])])
AM_CONDITIONAL([HAVE_GUILE], [test "$have_guile" = yes])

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

AC_ARG_WITH([gdbinit-dir],
  [AS_HELP_STRING([--with-gdbinit-dir=DIR],
    [where GDB reads scripts at start-up @<:@SYSCONFDIR/gdb/gdbinit.d@:>@])],
  [], [with_gdbinit_dir='${sysconfdir}/gdb/gdbinit.d'])
AC_SUBST([gdbinitdir], [$with_gdbinit_dir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
