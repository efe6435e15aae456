EXTRA_DIST += tests/bench tests/e2e tests/fixtures tests/samples tests/tools

check_PROGRAMS = tests/bench/floor

check_PROGRAMS += tests/bench/decode
tests_bench_decode_LDADD = libcore.la

# The core once more, under the sanitizers where the compiler has them.
check_LIBRARIES = tests/libcore.a
tests_libcore_a_SOURCES = $(core_sources) $(collect_sources)
tests_libcore_a_CFLAGS = $(AM_CFLAGS) $(SANITIZE)
test_libraries = tests/libcore.a $(core_libraries)

if HAVE_CUNIT
check_PROGRAMS += tests/unit/unit
tests_unit_unit_SOURCES = \
	tests/unit/fake.c \
	tests/unit/fake.h \
	tests/unit/fake_runtime.c \
	tests/unit/fake_runtime.h \
	tests/unit/fake_sysfs.c \
	tests/unit/fake_sysfs.h \
	tests/unit/stored.c \
	tests/unit/stored.h \
	tests/unit/test_allocators.c \
	tests/unit/test_args.c \
	tests/unit/test_containers.c \
	tests/unit/test_debuginfo.c \
	tests/unit/test_events.c \
	tests/unit/test_metrics.c \
	tests/unit/test_profile.c \
	tests/unit/test_ring.c \
	tests/unit/test_scan.c \
	tests/unit/test_snapshot.c \
	tests/unit/test_spe.c \
	tests/unit/test_table.c \
	tests/unit/test_tally.c \
	tests/unit/test_text.c \
	tests/unit/test_trace.c \
	tests/unit/test_unwind.c \
	tests/unit/unit.c \
	tests/unit/unit.h
tests_unit_unit_CFLAGS = $(AM_CFLAGS) $(SANITIZE) $(CUNIT_CFLAGS) -g
tests_unit_unit_LDADD = $(test_libraries) $(CUNIT_LIBS)
endif

check_PROGRAMS += tests/fuzz/read_core
tests_fuzz_read_core_CFLAGS = $(AM_CFLAGS) $(SANITIZE)
tests_fuzz_read_core_SOURCES = tests/fuzz/read_core.c
tests_fuzz_read_core_LDADD = $(test_libraries)
.PHONY: test-programs check-all
test-programs: all $(check_PROGRAMS)

check-local: $(check_PROGRAMS)
if HAVE_CUNIT
	tests/unit/unit
else
	@echo 'The unit tests need CUnit: install libcunit1-dev.' >&2; false
endif

# The end-to-end tests too. They need Debian's packages; see ./dev check.
check-all: test-programs
	$(srcdir)/tests/tools/run-tests $(abs_builddir)

clean-local:
	rm -rf tests/work

dist-hook:
	find '$(distdir)' -name __pycache__ -prune -exec rm -rf {} +
