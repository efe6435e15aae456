# Everything that does not depend on GDB.
core_sources = \
	src/base/array.c \
	src/base/array.h \
	src/base/bytes.c \
	src/base/bytes.h \
	src/base/caveats.c \
	src/base/caveats.h \
	src/base/error.c \
	src/base/error.h \
	src/base/file.c \
	src/base/file.h \
	src/base/interrupt.c \
	src/base/interrupt.h \
	src/base/map.c \
	src/base/map.h \
	src/base/text.c \
	src/base/text.h \
	src/base/util.h \
	src/arch/aarch64.c \
	src/arch/arch.c \
	src/arch/arch.h \
	src/arch/arm.c \
	src/arch/i386.c \
	src/arch/loongarch64.c \
	src/arch/mips.c \
	src/arch/riscv64.c \
	src/arch/x86_64.c \
	src/debuginfo/cfi.c \
	src/debuginfo/cfi.h \
	src/debuginfo/cfi_table.c \
	src/debuginfo/cfi_table.h \
	src/debuginfo/exidx.c \
	src/debuginfo/exidx.h \
	src/debuginfo/image.c \
	src/debuginfo/image.h \
	src/debuginfo/module.c \
	src/debuginfo/module.h \
	src/debuginfo/source.c \
	src/debuginfo/source.h \
	src/debuginfo/symbols.c \
	src/debuginfo/symbols.h \
	src/debuginfo/types.c \
	src/debuginfo/types.h \
	src/debuginfo/units.c \
	src/debuginfo/units.h \
	src/target/core.c \
	src/target/core.h \
	src/target/core_notes.c \
	src/target/core_notes.h \
	src/target/identity.c \
	src/target/identity.h \
	src/target/link_map.c \
	src/target/link_map.h \
	src/target/loaded.c \
	src/target/loaded.h \
	src/target/mappings.c \
	src/target/mappings.h \
	src/target/proc_maps.c \
	src/target/proc_maps.h \
	src/target/process.c \
	src/target/process.h \
	src/target/scan.c \
	src/target/scan.h \
	src/target/target.c \
	src/target/target.h \
	src/target/tls.c \
	src/target/tls.h \
	src/unwind/calls.c \
	src/unwind/calls.h \
	src/unwind/expression.c \
	src/unwind/expression.h \
	src/unwind/guess.c \
	src/unwind/guess.h \
	src/unwind/site.c \
	src/unwind/site.h \
	src/unwind/stacks.c \
	src/unwind/stacks.h \
	src/unwind/unwind.c \
	src/unwind/unwind.h \
	src/unwind/walk.c \
	src/unwind/walk.h \
	src/coro/backtrace.c \
	src/coro/backtrace.h \
	src/coro/coro.c \
	src/coro/coro.h \
	src/coro/infer.c \
	src/coro/infer.h \
	src/coro/layout.c \
	src/coro/layout.h \
	src/coro/list.c \
	src/coro/list.h \
	src/coro/ring.c \
	src/coro/ring.h \
	src/coro/running.c \
	src/coro/running.h \
	src/coro/runtime.c \
	src/coro/runtime.h \
	src/coro/schedulers.c \
	src/coro/schedulers.h \
	src/coro/search.c \
	src/coro/search.h \
	src/coro/snapshot.c \
	src/coro/snapshot.h \
	src/coro/strays.c \
	src/coro/strays.h \
	src/coro/waits.c \
	src/coro/waits.h \
	src/profile/profile.h \
	src/event/event.h \
	src/event/generic.c \
	src/event/generic.h \
	src/event/metric.h \
	src/event/tracepoint.h \
	src/command/args.c \
	src/command/args.h \
	src/command/choose.c \
	src/command/choose.h \
	src/command/cmd_backtrace.c \
	src/command/cmd_count.c \
	src/command/cmd_info.c \
	src/command/cmd_show.c \
	src/command/command.c \
	src/command/command.h \
	src/command/complete.c \
	src/command/complete.h \
	src/command/describe.c \
	src/command/describe.h \
	src/command/emit.h \
	src/command/fold.c \
	src/command/fold.h \
	src/command/frames.c \
	src/command/frames.h \
	src/command/groups.c \
	src/command/groups.h \
	src/command/help.c \
	src/command/help.h \
	src/command/host.h \
	src/command/json.c \
	src/command/json.h \
	src/command/output.c \
	src/command/output.h \
	src/command/own_work.c \
	src/command/own_work.h

core_libraries = $(LIBDW_LIBS) $(IBERTY_LIBS) $(PFM_LIBS) $(TRACEEVENT_LIBS)

gdb_sources = \
	src/host/gdb.c \
	src/host/gdb.h \
	src/host/gdb_detours.c \
	src/host/gdb_detours.h \
	src/host/gdb_files.c \
	src/host/gdb_files.h \
	src/host/gdb_frames.c \
	src/host/gdb_frames.h \
	src/host/gdb_hooks.c \
	src/host/gdb_hooks.h \
	src/host/gdb_markers.c \
	src/host/gdb_markers.h \
	src/host/gdb_mi.c \
	src/host/gdb_mi.h \
	src/host/gdb_reader.c \
	src/host/gdb_reader.h \
	src/host/gdb_remote.c \
	src/host/gdb_remote.h \
	src/host/gdb_switch.c \
	src/host/gdb_switch.h \
	src/host/gdb_target.c \
	src/host/gdb_target.h \
	src/host/gdb_threads.c \
	src/host/gdb_threads.h \
	src/host/stplugin.c \
	src/host/stplugin.h

# libiberty is static, and GDB has its own copy: keep ours private.
pkglib_LTLIBRARIES = libstplugin.la
libstplugin_la_SOURCES = $(core_sources) $(gdb_sources)
libstplugin_la_LIBADD = $(core_libraries)
libstplugin_la_LDFLAGS = -avoid-version -Wl,--exclude-libs,ALL -Wl,-z,nodelete

if HAVE_GUILE
pkglib_LTLIBRARIES += libguile-stplugin.la
libguile_stplugin_la_SOURCES = src/host/guile.c
libguile_stplugin_la_CPPFLAGS = $(AM_CPPFLAGS) $(GUILE_CFLAGS)
libguile_stplugin_la_LIBADD = libstplugin.la $(GUILE_LIBS)
libguile_stplugin_la_LDFLAGS = -module -avoid-version
endif
