# Everything that does not depend on GDB.
core_sources = \
	src/base/array.c \
	src/base/array.h \
	src/base/bytes.c \
	src/base/bytes.h \
	src/base/caveats.c \
	src/base/caveats.h \
	src/base/clock.h \
	src/base/crc.c \
	src/base/crc.h \
	src/base/error.c \
	src/base/error.h \
	src/base/file.c \
	src/base/file.h \
	src/base/interrupt.c \
	src/base/interrupt.h \
	src/base/json_file.c \
	src/base/json_file.h \
	src/base/map.c \
	src/base/map.h \
	src/base/old_kernel.h \
	src/base/old_libc.h \
	src/base/pool.c \
	src/base/pool.h \
	src/base/progress.c \
	src/base/progress.h \
	src/base/real.c \
	src/base/real.h \
	src/base/relay.c \
	src/base/relay.h \
	src/base/room.h \
	src/base/sparse.c \
	src/base/sparse.h \
	src/base/spelling.c \
	src/base/spelling.h \
	src/base/text.c \
	src/base/text.h \
	src/base/unnamed.c \
	src/base/unnamed.h \
	src/base/util.h \
	src/base/worker.c \
	src/base/worker.h \
	src/arch/aarch64.c \
	src/arch/arch.c \
	src/arch/arch.h \
	src/arch/arm.c \
	src/arch/i386.c \
	src/arch/loongarch64.c \
	src/arch/mips.c \
	src/arch/riscv64.c \
	src/arch/x86_64.c \
	src/debuginfo/allowance.c \
	src/debuginfo/allowance.h \
	src/debuginfo/build_id.c \
	src/debuginfo/build_id.h \
	src/debuginfo/cfi.c \
	src/debuginfo/cfi.h \
	src/debuginfo/cfi_table.c \
	src/debuginfo/cfi_table.h \
	src/debuginfo/classes.c \
	src/debuginfo/classes.h \
	src/debuginfo/companions.c \
	src/debuginfo/companions.h \
	src/debuginfo/demangle.c \
	src/debuginfo/demangle.h \
	src/debuginfo/dies.c \
	src/debuginfo/dies.h \
	src/debuginfo/exidx.c \
	src/debuginfo/exidx.h \
	src/debuginfo/globals.c \
	src/debuginfo/globals.h \
	src/debuginfo/image.c \
	src/debuginfo/image.h \
	src/debuginfo/locals.c \
	src/debuginfo/locals.h \
	src/debuginfo/members.c \
	src/debuginfo/members.h \
	src/debuginfo/mini.c \
	src/debuginfo/mini.h \
	src/debuginfo/module.c \
	src/debuginfo/module.h \
	src/debuginfo/packed.c \
	src/debuginfo/packed.h \
	src/debuginfo/path.c \
	src/debuginfo/path.h \
	src/debuginfo/source.c \
	src/debuginfo/source.h \
	src/debuginfo/symbols.c \
	src/debuginfo/symbols.h \
	src/debuginfo/types.c \
	src/debuginfo/types.h \
	src/debuginfo/units.c \
	src/debuginfo/units.h \
	src/target/backing.c \
	src/target/backing.h \
	src/target/core.c \
	src/target/core.h \
	src/target/core_notes.c \
	src/target/core_notes.h \
	src/target/crawl.c \
	src/target/crawl.h \
	src/target/debug_files.c \
	src/target/debug_files.h \
	src/target/debuginfod.c \
	src/target/debuginfod.h \
	src/target/descriptors.c \
	src/target/descriptors.h \
	src/target/dynamic_type.c \
	src/target/dynamic_type.h \
	src/target/frozen.c \
	src/target/frozen.h \
	src/target/identity.c \
	src/target/identity.h \
	src/target/link_map.c \
	src/target/link_map.h \
	src/target/loaded.c \
	src/target/loaded.h \
	src/target/mappings.c \
	src/target/mappings.h \
	src/target/member_path.c \
	src/target/member_path.h \
	src/target/peek.c \
	src/target/peek.h \
	src/target/proc_maps.c \
	src/target/proc_maps.h \
	src/target/proc_status.c \
	src/target/proc_status.h \
	src/target/process.c \
	src/target/process.h \
	src/target/scan.c \
	src/target/scan.h \
	src/target/sieve.c \
	src/target/sieve.h \
	src/target/siginfo.c \
	src/target/siginfo.h \
	src/target/stop_time.c \
	src/target/stop_time.h \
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
	src/coro/chosen.h \
	src/coro/coro.c \
	src/coro/coro.h \
	src/coro/geometry.h \
	src/coro/half.c \
	src/coro/half.h \
	src/coro/infer.c \
	src/coro/infer.h \
	src/coro/layout.c \
	src/coro/layout.h \
	src/coro/list.c \
	src/coro/list.h \
	src/coro/midway.c \
	src/coro/midway.h \
	src/coro/present.c \
	src/coro/present.h \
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
	src/coro/second_look.c \
	src/coro/second_look.h \
	src/coro/snapshot.c \
	src/coro/snapshot.h \
	src/coro/strays.c \
	src/coro/strays.h \
	src/coro/waits.c \
	src/coro/waits.h \
	src/profile/flame.c \
	src/profile/flame.h \
	src/profile/folded.c \
	src/profile/gzip.c \
	src/profile/gzip.h \
	src/profile/paths.c \
	src/profile/paths.h \
	src/profile/pprof.c \
	src/profile/profile.c \
	src/profile/profile.h \
	src/profile/protobuf.c \
	src/profile/protobuf.h \
	src/profile/sites.c \
	src/profile/sites.h \
	src/profile/svg.c \
	src/profile/svg_assets.c \
	src/profile/svg_assets.h \
	src/export/core_export.c \
	src/export/core_export.h \
	src/export/draft.c \
	src/export/draft.h \
	src/export/from_core.c \
	src/export/from_core.h \
	src/export/from_process.c \
	src/export/from_process.h \
	src/export/notes.c \
	src/export/notes.h \
	src/export/process_notes.c \
	src/export/process_notes.h \
	src/export/threads.c \
	src/export/threads.h \
	src/export/weigh.c \
	src/export/weigh.h \
	src/srs/clients.c \
	src/srs/clients.h \
	src/srs/fields.c \
	src/srs/fields.h \
	src/srs/habits.c \
	src/srs/habits.h \
	src/srs/persona.c \
	src/srs/persona.h \
	src/diagnose/asan_report.c \
	src/diagnose/asan_report.h \
	src/diagnose/closed.c \
	src/diagnose/crowds.c \
	src/diagnose/depths.c \
	src/diagnose/exam.c \
	src/diagnose/exam.h \
	src/diagnose/findings.c \
	src/diagnose/findings.h \
	src/diagnose/high_water.c \
	src/diagnose/high_water.h \
	src/diagnose/hog.c \
	src/diagnose/incident.c \
	src/diagnose/incident.h \
	src/diagnose/integrity.c \
	src/diagnose/io.c \
	src/diagnose/limits.c \
	src/diagnose/locks.c \
	src/heap/allocator.c \
	src/heap/allocator.h \
	src/heap/asan.c \
	src/heap/asan.h \
	src/heap/asan_block.c \
	src/heap/asan_frame.c \
	src/heap/asan_frame.h \
	src/heap/asan_records.c \
	src/heap/asan_records.h \
	src/heap/asan_regions.c \
	src/heap/asan_state.h \
	src/heap/atlas.c \
	src/heap/atlas.h \
	src/heap/chain.c \
	src/heap/chain.h \
	src/heap/chunk.h \
	src/heap/evidence.c \
	src/heap/evidence.h \
	src/heap/field.c \
	src/heap/field.h \
	src/heap/glibc.c \
	src/heap/glibc.h \
	src/heap/glibc_arenas.c \
	src/heap/glibc_lists.c \
	src/heap/glibc_state.h \
	src/heap/hierarchy.c \
	src/heap/hierarchy.h \
	src/heap/instances.c \
	src/heap/instances.h \
	src/heap/object.c \
	src/heap/object.h \
	src/heap/references.c \
	src/heap/references.h \
	src/heap/remains.c \
	src/heap/remains.h \
	src/heap/slot.c \
	src/heap/slot.h \
	src/heap/stack_map.c \
	src/heap/stack_map.h \
	src/heap/step.c \
	src/heap/step.h \
	src/heap/vtables.c \
	src/heap/vtables.h \
	src/heap/wanted.c \
	src/heap/wanted.h \
	src/event/cache.c \
	src/event/cache.h \
	src/event/catalog.c \
	src/event/catalog.h \
	src/event/constants.c \
	src/event/constants.h \
	src/event/cpus.c \
	src/event/cpus.h \
	src/event/device.c \
	src/event/device.h \
	src/event/event.c \
	src/event/event.h \
	src/event/events.c \
	src/event/formula.c \
	src/event/formula.h \
	src/event/generic.c \
	src/event/generic.h \
	src/event/metric.c \
	src/event/metric.h \
	src/event/metrics.c \
	src/event/native.c \
	src/event/native.h \
	src/event/open.h \
	src/event/remedy.c \
	src/event/remedy.h \
	src/event/resolve.c \
	src/event/resolve.h \
	src/event/sysfs.c \
	src/event/sysfs.h \
	src/event/terms.c \
	src/event/terms.h \
	src/event/tracefs.c \
	src/event/tracefs.h \
	src/event/tracepoint.c \
	src/event/tracepoint.h \
	src/event/trial.c \
	src/event/trial.h \
	src/pmu/alarm.c \
	src/pmu/alarm.h \
	src/pmu/anchor.c \
	src/pmu/anchor.h \
	src/pmu/bpf.c \
	src/pmu/bpf.h \
	src/pmu/breakdown.c \
	src/pmu/breakdown.h \
	src/pmu/caller.c \
	src/pmu/caller.h \
	src/pmu/census.c \
	src/pmu/census.h \
	src/pmu/control.h \
	src/pmu/guard.c \
	src/pmu/guard.h \
	src/pmu/helper.c \
	src/pmu/helper.h \
	src/pmu/inject.c \
	src/pmu/inject.h \
	src/pmu/kernel_symbols.c \
	src/pmu/kernel_symbols.h \
	src/pmu/libc.c \
	src/pmu/libc.h \
	src/pmu/library.c \
	src/pmu/library.h \
	src/pmu/machine.h \
	src/pmu/machine_aarch64.c \
	src/pmu/machine_asm.h \
	src/pmu/machine_none.c \
	src/pmu/machine_x86_64.c \
	src/pmu/namer.c \
	src/pmu/namer.h \
	src/pmu/outside.c \
	src/pmu/outside.h \
	src/pmu/owners.c \
	src/pmu/owners.h \
	src/pmu/padding.c \
	src/pmu/padding.h \
	src/pmu/pid_namespace.c \
	src/pmu/pid_namespace.h \
	src/pmu/planner.c \
	src/pmu/planner.h \
	src/pmu/poke.c \
	src/pmu/poke.h \
	src/pmu/quit.c \
	src/pmu/quit.h \
	src/pmu/recorder.c \
	src/pmu/recorder.h \
	src/pmu/runner.c \
	src/pmu/runner.h \
	src/pmu/safe_point.c \
	src/pmu/safe_point.h \
	src/pmu/sampled.c \
	src/pmu/sampled.h \
	src/pmu/seccomp.c \
	src/pmu/seccomp.h \
	src/pmu/session.c \
	src/pmu/session.h \
	src/pmu/streams.c \
	src/pmu/streams.h \
	src/pmu/syscalls.c \
	src/pmu/syscalls.h \
	src/pmu/tasks.c \
	src/pmu/tasks.h \
	src/pmu/traps.c \
	src/pmu/traps.h \
	src/pmu/view.c \
	src/pmu/view.h \
	src/trace/branch.c \
	src/trace/branch.h \
	src/trace/capture.c \
	src/trace/capture.h \
	src/trace/code.c \
	src/trace/code.h \
	src/trace/cutter.c \
	src/trace/cutter.h \
	src/trace/decoder.c \
	src/trace/decoder.h \
	src/trace/encoder.c \
	src/trace/encoder.h \
	src/trace/files.c \
	src/trace/files.h \
	src/trace/flow.c \
	src/trace/flow.h \
	src/trace/functions.c \
	src/trace/functions.h \
	src/trace/lives.c \
	src/trace/lives.h \
	src/trace/naming.c \
	src/trace/naming.h \
	src/trace/pt_config.c \
	src/trace/pt_config.h \
	src/trace/saved.c \
	src/trace/saved.h \
	src/trace/stepper.c \
	src/trace/stepper.h \
	src/trace/tracee.c \
	src/trace/tracee.h \
	src/trace/tree.c \
	src/trace/tree.h \
	src/spe/costs.c \
	src/spe/costs.h \
	src/spe/packets.c \
	src/spe/packets.h \
	src/spe/samples.c \
	src/spe/samples.h \
	src/spe/spe_config.c \
	src/spe/spe_config.h \
	src/command/args.c \
	src/command/args.h \
	src/command/choose.c \
	src/command/choose.h \
	src/command/cmd_apply.c \
	src/command/cmd_backtrace.c \
	src/command/cmd_count.c \
	src/command/cmd_doctor.c \
	src/command/cmd_export.c \
	src/command/cmd_info.c \
	src/command/cmd_instances.c \
	src/command/cmd_pmu_list.c \
	src/command/cmd_pmu_record.c \
	src/command/cmd_pmu_stat.c \
	src/command/cmd_pmu_trace.c \
	src/command/cmd_refs.c \
	src/command/cmd_show.c \
	src/command/command.c \
	src/command/command.h \
	src/command/complete.c \
	src/command/complete.h \
	src/command/describe.c \
	src/command/describe.h \
	src/command/earlier.c \
	src/command/earlier.h \
	src/command/emit.h \
	src/command/enter.c \
	src/command/enter.h \
	src/command/filter.c \
	src/command/filter.h \
	src/command/fold.c \
	src/command/fold.h \
	src/command/formats.c \
	src/command/formats.h \
	src/command/frames.c \
	src/command/frames.h \
	src/command/gate.c \
	src/command/gate.h \
	src/command/grid.c \
	src/command/grid.h \
	src/command/groups.c \
	src/command/groups.h \
	src/command/help.c \
	src/command/help.h \
	src/command/histogram.c \
	src/command/histogram.h \
	src/command/holder.c \
	src/command/holder.h \
	src/command/host.h \
	src/command/json.c \
	src/command/json.h \
	src/command/limit.c \
	src/command/limit.h \
	src/command/objects.c \
	src/command/objects.h \
	src/command/output.c \
	src/command/output.h \
	src/command/own_work.c \
	src/command/own_work.h \
	src/command/pmu_common.c \
	src/command/pmu_common.h \
	src/command/record_report.c \
	src/command/record_report.h \
	src/command/record_samples.c \
	src/command/record_spe.c \
	src/command/record_spe.h \
	src/command/record_spe_list.c \
	src/command/signature.c \
	src/command/signature.h \
	src/command/stat_json.c \
	src/command/stat_metrics.c \
	src/command/stat_report.h \
	src/command/stat_text.c \
	src/command/stat_times.c \
	src/command/style.c \
	src/command/style.h \
	src/command/trace_chrome.c \
	src/command/trace_report.c \
	src/command/trace_report.h

# The collector, which is part of the agent too.
collect_sources = \
	src/collect/attrs.c \
	src/collect/attrs.h \
	src/collect/collector.c \
	src/collect/collector.h \
	src/collect/feed.c \
	src/collect/feed.h \
	src/collect/intake.c \
	src/collect/intake.h \
	src/collect/opener.c \
	src/collect/opener.h \
	src/collect/plan.h \
	src/collect/probes.c \
	src/collect/probes.h \
	src/collect/probes_open.c \
	src/collect/reel.c \
	src/collect/reel.h \
	src/collect/rows.c \
	src/collect/rows.h \
	src/collect/sample.c \
	src/collect/sample.h \
	src/collect/seccomp_trial.c \
	src/collect/seccomp_trial.h \
	src/collect/shape.c \
	src/collect/shape.h \
	src/collect/system.c \
	src/collect/system.h \
	src/collect/table.c \
	src/collect/table.h \
	src/collect/tally.c \
	src/collect/tally.h \
	src/collect/taps.c \
	src/collect/taps.h \
	src/collect/totals.c \
	src/collect/totals.h

agent_sources = \
	src/agent/agent.c \
	src/agent/agent.h \
	src/agent/old_versions.h \
	src/agent/own_symbols.c \
	src/agent/own_symbols.h \
	src/agent/preload.c

shell_sources = \
	src/shell/codecs.c \
	src/shell/codecs.h \
	src/shell/invocation.c \
	src/shell/invocation.h \
	src/shell/live.c \
	src/shell/live.h \
	src/shell/main.c \
	src/shell/stored.c \
	src/shell/stored.h \
	src/shell/tracer.c \
	src/shell/tracer.h \
	src/shell/unpack.c \
	src/shell/unpack.h

core_libraries = $(LIBDW_LIBS) $(JANSSON_LIBS) $(IBERTY_LIBS) $(PFM_LIBS) \
	$(TRACEEVENT_LIBS) $(IPT_LIBS) $(ZSTD_LIBS) $(LZMA_LIBS) -lm

gdb_sources = \
	src/host/gdb.c \
	src/host/gdb.h \
	src/host/gdb_control.c \
	src/host/gdb_control.h \
	src/host/gdb_detours.c \
	src/host/gdb_detours.h \
	src/host/gdb_dialect.c \
	src/host/gdb_dialect.h \
	src/host/gdb_fetch.c \
	src/host/gdb_fetch.h \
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
	src/host/gdb_old.c \
	src/host/gdb_old.h \
	src/host/gdb_palette.c \
	src/host/gdb_palette.h \
	src/host/gdb_reader.c \
	src/host/gdb_reader.h \
	src/host/gdb_remote.c \
	src/host/gdb_remote.h \
	src/host/gdb_settings.c \
	src/host/gdb_settings.h \
	src/host/gdb_switch.c \
	src/host/gdb_switch.h \
	src/host/gdb_target.c \
	src/host/gdb_target.h \
	src/host/gdb_threads.c \
	src/host/gdb_threads.h \
	src/host/gdb_traps.c \
	src/host/gdb_traps.h \
	src/host/gdb_values.c \
	src/host/gdb_values.h \
	src/host/stplugin.c \
	src/host/stplugin.h

noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES = $(core_sources) $(collect_sources)
libcore_la_LIBADD = $(core_libraries)

bin_PROGRAMS = stplugin
stplugin_SOURCES = $(shell_sources)
stplugin_LDADD = libcore.la $(CODEC_LIBS)
stplugin_LDFLAGS = $(TOOL_LINK)
dist_man_MANS = docs/stplugin.1

completionsdir = $(datadir)/bash-completion/completions
EXTRA_DIST += src/shell/completion.bash
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(completionsdir)'
	$(INSTALL_DATA) $(srcdir)/src/shell/completion.bash \
		'$(DESTDIR)$(completionsdir)/stplugin'
uninstall-local:
	rm -f '$(DESTDIR)$(completionsdir)/stplugin'

# GDB may have its own copy of a library that we link statically: hide ours.
pkglib_LTLIBRARIES = libstplugin.la
libstplugin_la_SOURCES = $(gdb_sources)
libstplugin_la_LIBADD = libcore.la
libstplugin_la_LDFLAGS = -avoid-version -Wl,--exclude-libs,ALL -Wl,-z,nodelete

# It is loaded into programs, so it may need nothing but the C library.
pkglib_LTLIBRARIES += libstplugin-agent.la
libstplugin_agent_la_SOURCES = $(agent_sources) $(collect_sources) \
	src/base/array.c src/base/bytes.c src/event/generic.c
libstplugin_agent_la_CPPFLAGS = $(AM_CPPFLAGS) -include agent/old_versions.h
libstplugin_agent_la_CFLAGS = $(AM_CFLAGS) -fno-exceptions -ffunction-sections
libstplugin_agent_la_LDFLAGS = -module -avoid-version -Wl,--gc-sections \
	-Wl,-z,defs -Wl,-z,now

if !CROSS_COMPILING
noinst_PROGRAMS = src/host/list_commands
src_host_list_commands_LDADD = libstplugin.la
nodist_pkgdata_DATA = commands.txt
CLEANFILES += commands.txt

commands.txt: src/host/list_commands$(EXEEXT)
	$(AM_V_GEN)src/host/list_commands >$@.new && mv $@.new $@
endif

if HAVE_GUILE
pkglib_LTLIBRARIES += libguile-stplugin.la
libguile_stplugin_la_SOURCES = src/host/guile.c
libguile_stplugin_la_CPPFLAGS = $(AM_CPPFLAGS) $(GUILE_CFLAGS)
libguile_stplugin_la_LIBADD = libstplugin.la $(GUILE_LIBS)
libguile_stplugin_la_LDFLAGS = -module -avoid-version
# Libtool installs it only where it was linked for, and the prefix may change.
EXTRA_libguile_stplugin_la_DEPENDENCIES = Makefile
EXTRA_libstplugin_la_DEPENDENCIES = Makefile
endif
