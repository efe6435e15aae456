EXTRA_DIST += $(srcdir)/src/*/*.h $(srcdir)/src/*/*/*.h

# Everything that does not depend on GDB.
core_sources = \
	src/arch/aarch64.c \
	src/arch/arch.c \
	src/arch/arm.c \
	src/arch/i386.c \
	src/arch/loongarch64.c \
	src/arch/mips.c \
	src/arch/riscv64.c \
	src/arch/x86_64.c \
	src/base/array.c \
	src/base/atomic_file.c \
	src/base/bytes.c \
	src/base/errno_name.c \
	src/base/error.c \
	src/base/file.c \
	src/base/intern_pool.c \
	src/base/interrupt.c \
	src/base/json_file.c \
	src/base/map.c \
	src/base/no_memory.c \
	src/base/ordered_jobs.c \
	src/base/proc_dir.c \
	src/base/progress.c \
	src/base/real_number.c \
	src/base/sparse_file.c \
	src/base/spelling.c \
	src/base/text.c \
	src/base/warnings.c \
	src/base/worker.c \
	src/commands/args.c \
	src/commands/command.c \
	src/commands/complete.c \
	src/commands/coro/choose.c \
	src/commands/coro/cmd_apply.c \
	src/commands/coro/cmd_attach.c \
	src/commands/coro/cmd_backtrace.c \
	src/commands/coro/cmd_break.c \
	src/commands/coro/cmd_count.c \
	src/commands/coro/cmd_doctor.c \
	src/commands/coro/cmd_export.c \
	src/commands/coro/cmd_info.c \
	src/commands/coro/cmd_show.c \
	src/commands/coro/coro_row.c \
	src/commands/coro/coro_table.c \
	src/commands/coro/describe.c \
	src/commands/coro/enter.c \
	src/commands/coro/filter.c \
	src/commands/coro/frames.c \
	src/commands/coro/groups.c \
	src/commands/coro/lone_clients.c \
	src/commands/coro/recursion.c \
	src/commands/coro/signature.c \
	src/commands/formats.c \
	src/commands/gate.c \
	src/commands/heap/cmd_instances.c \
	src/commands/heap/cmd_memory.c \
	src/commands/heap/cmd_refs.c \
	src/commands/heap/diff_baseline.c \
	src/commands/heap/histogram.c \
	src/commands/heap/objects.c \
	src/commands/heap/reference_row.c \
	src/commands/help.c \
	src/commands/list.c \
	src/commands/perf/cmd_pmu_list.c \
	src/commands/perf/cmd_pmu_record.c \
	src/commands/perf/cmd_pmu_stat.c \
	src/commands/perf/cmd_pmu_trace.c \
	src/commands/perf/pmu_common.c \
	src/commands/perf/record_functions.c \
	src/commands/perf/record_report.c \
	src/commands/perf/record_samples.c \
	src/commands/perf/record_spe.c \
	src/commands/perf/record_spe_list.c \
	src/commands/perf/record_wall.c \
	src/commands/perf/stat_json.c \
	src/commands/perf/stat_report.c \
	src/commands/perf/stat_text.c \
	src/commands/perf/stat_times.c \
	src/commands/perf/trace_chrome.c \
	src/commands/perf/trace_report.c \
	src/commands/watch/cmd_stalls.c \
	src/commands/watch/cmd_top.c \
	src/commands/watch/stall_rows.c \
	src/commands/watch/top.c \
	src/commands/watch/top_text.c \
	src/commands/watch/watching.c \
	src/coro/address_index.c \
	src/coro/backtrace.c \
	src/coro/coro.c \
	src/coro/second_look.c \
	src/coro/snapshot.c \
	src/coro/st/circular_list.c \
	src/coro/st/clock.c \
	src/coro/st/enumerate.c \
	src/coro/st/infer_layout.c \
	src/coro/st/integrity.c \
	src/coro/st/layout.c \
	src/coro/st/list.c \
	src/coro/st/list_parallel.c \
	src/coro/st/mid_change.c \
	src/coro/st/running.c \
	src/coro/st/runtime.c \
	src/coro/st/schedulers.c \
	src/coro/st/shape_search.c \
	src/coro/st/structs.c \
	src/coro/st/timeout.c \
	src/coro/st/unlisted.c \
	src/coro/st/waits.c \
	src/coro/st/watched.c \
	src/coro/wait_age.c \
	src/cxx/class_match.c \
	src/cxx/dynamic_type.c \
	src/cxx/hierarchy.c \
	src/cxx/member_path.c \
	src/cxx/rtti.c \
	src/cxx/vtables.c \
	src/debuginfo/build_id.c \
	src/debuginfo/cfi.c \
	src/debuginfo/cfi_table.c \
	src/debuginfo/classes.c \
	src/debuginfo/compressed_section.c \
	src/debuginfo/demangle.c \
	src/debuginfo/dies.c \
	src/debuginfo/exidx.c \
	src/debuginfo/globals.c \
	src/debuginfo/image.c \
	src/debuginfo/image_cache.c \
	src/debuginfo/image_dwarf.c \
	src/debuginfo/libdw_memory.c \
	src/debuginfo/locals.c \
	src/debuginfo/members.c \
	src/debuginfo/mini_debuginfo.c \
	src/debuginfo/module.c \
	src/debuginfo/parameters.c \
	src/debuginfo/source_lines.c \
	src/debuginfo/split_dwarf.c \
	src/debuginfo/symbols.c \
	src/debuginfo/types.c \
	src/debuginfo/units.c \
	src/diagnose/asan_report.c \
	src/diagnose/check_closed_fds.c \
	src/diagnose/check_crash.c \
	src/diagnose/check_freed_objects.c \
	src/diagnose/check_hogs.c \
	src/diagnose/check_idle.c \
	src/diagnose/check_integrity.c \
	src/diagnose/check_limits.c \
	src/diagnose/check_listeners.c \
	src/diagnose/check_locks.c \
	src/diagnose/check_os_locks.c \
	src/diagnose/check_pile_ups.c \
	src/diagnose/check_sockets.c \
	src/diagnose/check_stacks.c \
	src/diagnose/check_upstreams.c \
	src/diagnose/checks.c \
	src/diagnose/fd_holders.c \
	src/diagnose/findings.c \
	src/diagnose/high_water.c \
	src/diagnose/incident.c \
	src/diagnose/last_words.c \
	src/diagnose/observe.c \
	src/diagnose/open_files.c \
	src/diagnose/user_frame.c \
	src/export/core/core_export.c \
	src/export/core/core_writer.c \
	src/export/core/facts_note.c \
	src/export/core/from_core.c \
	src/export/core/from_process.c \
	src/export/core/notes.c \
	src/export/core/process_notes.c \
	src/export/core/threads.c \
	src/export/profile/flame.c \
	src/export/profile/folded.c \
	src/export/profile/from_coroutines.c \
	src/export/profile/gzip.c \
	src/export/profile/paths.c \
	src/export/profile/pprof.c \
	src/export/profile/profile.c \
	src/export/profile/protobuf.c \
	src/export/profile/sites.c \
	src/export/profile/svg.c \
	src/export/profile/svg_assets.c \
	src/heap/address_map.c \
	src/heap/asan_frame.c \
	src/heap/asan_records.c \
	src/heap/chain_step.c \
	src/heap/frame_slot.c \
	src/heap/freed_class.c \
	src/heap/instances.c \
	src/heap/malloc/allocator.c \
	src/heap/malloc/asan.c \
	src/heap/malloc/asan_block.c \
	src/heap/malloc/asan_regions.c \
	src/heap/malloc/glibc.c \
	src/heap/malloc/glibc_arenas.c \
	src/heap/malloc/glibc_lists.c \
	src/heap/memory_use.c \
	src/heap/object.c \
	src/heap/pointer_chain.c \
	src/heap/references.c \
	src/heap/stack_map.c \
	src/heap/stale_vtable.c \
	src/heap/typed_field.c \
	src/inferior/core/core.c \
	src/inferior/core/core_notes.c \
	src/inferior/debug_files.c \
	src/inferior/debuginfod.c \
	src/inferior/file_match.c \
	src/inferior/link_map.c \
	src/inferior/live/descriptors.c \
	src/inferior/live/mapping_file.c \
	src/inferior/live/memory_copy.c \
	src/inferior/live/proc_maps.c \
	src/inferior/live/proc_status.c \
	src/inferior/live/process.c \
	src/inferior/live/process_facts.c \
	src/inferior/live/process_name.c \
	src/inferior/live/resident_read.c \
	src/inferior/live/served.c \
	src/inferior/live/socket_ages.c \
	src/inferior/live/stop_time.c \
	src/inferior/live/syscall.c \
	src/inferior/live/tasks.c \
	src/inferior/live/thread_state.c \
	src/inferior/live/thread_stop.c \
	src/inferior/mapped_files.c \
	src/inferior/modules.c \
	src/inferior/scan/follow_pointers.c \
	src/inferior/scan/scan.c \
	src/inferior/scan/word_filter.c \
	src/inferior/siginfo.c \
	src/inferior/target.c \
	src/inferior/target_read.c \
	src/inferior/tls.c \
	src/output/columns.c \
	src/output/fit_table.c \
	src/output/json.c \
	src/output/limit.c \
	src/output/output.c \
	src/output/style.c \
	src/perf/event/cache.c \
	src/perf/event/catalog.c \
	src/perf/event/constants.c \
	src/perf/event/cpus.c \
	src/perf/event/device.c \
	src/perf/event/event.c \
	src/perf/event/events.c \
	src/perf/event/formula.c \
	src/perf/event/generic.c \
	src/perf/event/libpfm.c \
	src/perf/event/metric.c \
	src/perf/event/metrics.c \
	src/perf/event/open_errors.c \
	src/perf/event/resolve.c \
	src/perf/event/sysfs.c \
	src/perf/event/terms.c \
	src/perf/event/tracefs.c \
	src/perf/event/tracepoint.c \
	src/perf/event/trial_open.c \
	src/perf/inject/agent_library.c \
	src/perf/inject/bpf.c \
	src/perf/inject/call_stub_aarch64.c \
	src/perf/inject/call_stub_none.c \
	src/perf/inject/call_stub_x86_64.c \
	src/perf/inject/code_padding.c \
	src/perf/inject/inject.c \
	src/perf/inject/libc.c \
	src/perf/inject/needed_syscalls.c \
	src/perf/inject/remote_call.c \
	src/perf/inject/safe_point.c \
	src/perf/inject/seccomp.c \
	src/perf/pt/branch.c \
	src/perf/pt/call_tree.c \
	src/perf/pt/capture.c \
	src/perf/pt/code.c \
	src/perf/pt/decoder.c \
	src/perf/pt/encoder.c \
	src/perf/pt/flow.c \
	src/perf/pt/functions.c \
	src/perf/pt/lifetimes.c \
	src/perf/pt/pt_config.c \
	src/perf/pt/saved_modules.c \
	src/perf/pt/slice_owners.c \
	src/perf/pt/slicer.c \
	src/perf/pt/stepper.c \
	src/perf/pt/trace_file.c \
	src/perf/pt/tracee.c \
	src/perf/record/aux_streams.c \
	src/perf/record/kernel_symbols.c \
	src/perf/record/recorder.c \
	src/perf/record/sampled_process.c \
	src/perf/record/seen_coroutines.c \
	src/perf/record/symbolize.c \
	src/perf/resume/breakpoints.c \
	src/perf/resume/guard.c \
	src/perf/resume/pid_namespace.c \
	src/perf/resume/quit_signals.c \
	src/perf/resume/runner.c \
	src/perf/resume/stop_timer.c \
	src/perf/resume/write_memory.c \
	src/perf/spe/costs.c \
	src/perf/spe/packets.c \
	src/perf/spe/samples.c \
	src/perf/spe/spe_config.c \
	src/perf/stat/breakdown.c \
	src/perf/window/agent_requests.c \
	src/perf/window/find_agent.c \
	src/perf/window/outside.c \
	src/perf/window/planner.c \
	src/perf/window/session.c \
	src/perf/window/target_view.c \
	src/srs/clients.c \
	src/srs/fields.c \
	src/srs/functions.c \
	src/srs/identity.c \
	src/srs/normal_behaviour.c \
	src/srs/objects.c \
	src/srs/stream_names.c \
	src/unwind/expression.c \
	src/unwind/fallback_rules.c \
	src/unwind/frame_value.c \
	src/unwind/frame_walk.c \
	src/unwind/site.c \
	src/unwind/stacks.c \
	src/unwind/unwind.c \
	src/unwind/x86_calls.c \
	src/watch/lag.c \
	src/watch/stack_taker.c \
	src/watch/stall_detector.c \
	src/watch/watch.c

# The collector, which is part of the agent too.
collect_sources = \
	src/coro/st/functions.c \
	src/coro/st/stack_shape.c \
	src/perf/collector/attribution.c \
	src/perf/collector/aux_events.c \
	src/perf/collector/aux_history.c \
	src/perf/collector/collector.c \
	src/perf/collector/event_attrs.c \
	src/perf/collector/open_event.c \
	src/perf/collector/perf_fds.c \
	src/perf/collector/perf_fds_open.c \
	src/perf/collector/records.c \
	src/perf/collector/ring_buffer.c \
	src/perf/collector/sample.c \
	src/perf/collector/seccomp_trial.c \
	src/perf/collector/system.c \
	src/perf/collector/table.c \
	src/perf/collector/table_rows.c \
	src/perf/collector/totals.c

agent_sources = \
	src/perf/agent/agent.c \
	src/perf/agent/own_symbols.c \
	src/perf/agent/preload.c

serve_sources = \
	src/serve/channel.c \
	src/serve/guardian.c \
	src/serve/live_view.c \
	src/serve/packet.c \
	src/serve/proxy.c \
	src/serve/registers.c \
	src/serve/resume.c \
	src/serve/serve.c \
	src/serve/state_replies.c \
	src/serve/stub.c \
	src/serve/thread_replies.c \
	src/serve/thread_table.c

shell_sources = \
	src/inferior/core/compressed_core.c \
	src/inferior/core/decompressors.c \
	src/inferior/live/brief_stop.c \
	src/shell/core_file.c \
	src/shell/invocation.c \
	src/shell/main.c \
	src/shell/read_ahead.c \
	src/shell/top_screen.c

core_libraries = $(LIBDW_LIBS) $(JANSSON_LIBS) $(IBERTY_LIBS) $(PFM_LIBS) \
	$(TRACEEVENT_LIBS) $(IPT_LIBS) $(ZSTD_LIBS) $(LZMA_LIBS) $(ZLIB_LIBS) -lm

gdb_sources = \
	src/gdb/breakpoints.c \
	src/gdb/current.c \
	src/gdb/detours.c \
	src/gdb/dialect.c \
	src/gdb/fetch.c \
	src/gdb/files.c \
	src/gdb/frames.c \
	src/gdb/gdb.c \
	src/gdb/hooks.c \
	src/gdb/jit_reader.c \
	src/gdb/markers.c \
	src/gdb/mi.c \
	src/gdb/old_versions.c \
	src/gdb/palette.c \
	src/gdb/remote.c \
	src/gdb/run_control.c \
	src/gdb/served.c \
	src/gdb/settings.c \
	src/gdb/stplugin.c \
	src/gdb/switch.c \
	src/gdb/symbol_file.c \
	src/gdb/target.c \
	src/gdb/threads.c \
	src/gdb/values.c

noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES = $(core_sources) $(collect_sources)
libcore_la_LIBADD = $(core_libraries)

bin_PROGRAMS = stplugin
stplugin_SOURCES = $(shell_sources) $(serve_sources)
stplugin_LDADD = libcore.la $(CODEC_LIBS) $(NCURSES_LIBS)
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
	src/base/array.c src/base/bytes.c src/base/proc_dir.c \
	src/perf/event/generic.c
libstplugin_agent_la_CPPFLAGS = $(AM_CPPFLAGS) -include perf/agent/old_versions.h
libstplugin_agent_la_CFLAGS = $(AM_CFLAGS) -fno-exceptions -ffunction-sections
libstplugin_agent_la_LDFLAGS = -module -avoid-version -Wl,--gc-sections \
	-Wl,-z,defs -Wl,-z,now

if !CROSS_COMPILING
noinst_PROGRAMS = src/gdb/list_commands
src_gdb_list_commands_LDADD = libstplugin.la
nodist_pkgdata_DATA = commands.txt
CLEANFILES += commands.txt

commands.txt: src/gdb/list_commands$(EXEEXT)
	$(AM_V_GEN)src/gdb/list_commands >$@.new && mv $@.new $@
endif

if HAVE_GUILE
pkglib_LTLIBRARIES += libguile-stplugin.la
libguile_stplugin_la_SOURCES = src/gdb/guile.c
libguile_stplugin_la_CPPFLAGS = $(AM_CPPFLAGS) $(GUILE_CFLAGS)
libguile_stplugin_la_LIBADD = libstplugin.la $(GUILE_LIBS)
libguile_stplugin_la_LDFLAGS = -module -avoid-version
# Libtool installs it only where it was linked for, and the prefix may change.
EXTRA_libguile_stplugin_la_DEPENDENCIES = Makefile
EXTRA_libstplugin_la_DEPENDENCIES = Makefile
endif
