# The tests run the programs as installed, in a staging directory of the build tree.
STAGE = $(abs_builddir)/stage

check_PROGRAMS =
check_LTLIBRARIES =
TESTS =
AM_TESTS_ENVIRONMENT = export PROBESD_BINDIR='$(STAGE)$(bindir)' PROBESD_SOURCE_DIR='$(abs_srcdir)' \
	PROBESD_BUILD_DIR='$(abs_builddir)' G_SLICE=always-malloc PYTHONDONTWRITEBYTECODE=1;
LOG_COMPILER = $(srcdir)/tests/run-one
EXTRA_DIST += tests/run-one

# What a test program needs, beside its own source.
SUPPORT_CPPFLAGS = $(CORE_CPPFLAGS) -I$(srcdir)/tests $(patsubst -I%,-isystem %,$(TEST_CFLAGS))
READING_LIBS = probes-core/libreader.la probes-core/libcore.la probes-core/libhelpers.la schemas/libschemas.la
SUPPORT_LIBS = tests/libsupport.la $(READING_LIBS) $(TEST_LIBS)

check_DATA = stage
.PHONY: stage
stage: all
	$(AM_V_GEN)rm -rf '$(STAGE)' && $(MAKE) $(AM_MAKEFLAGS) -s install DESTDIR='$(STAGE)' >/dev/null 2>stage.log || \
		{ cat stage.log; exit 1; }
CLEANFILES += stage.log

# Those that need no root and no guest.
.PHONY: check-fast
check-fast:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(filter tests/fast/%,$(TESTS))'

# Every file gets the flags of all parts, so this needs no build. TIDY_FILES may name fewer.
TIDY_FILES = $(shell cd $(srcdir) && git ls-files '*.c')
.PHONY: tidy
tidy: $(BUILT_SOURCES)
	$(AM_V_at)printf '$(srcdir)/%s\n' $(TIDY_FILES) >tidy-files
	$(AM_V_at)xargs -a tidy-files -P"$$(nproc)" -I{} clang-tidy --quiet {} -- -std=c11 $(DEFS) $(FTRACE_UNIT_FLAGS) \
		-I$(srcdir)/plugins $(FTRACE_CFLAGS) $(SYMBOLS_CFLAGS) \
		$(foreach name,EXAMPLES INCLUDE PKGCONFIG,-D$(name)_FROM_BINDIR='"."')
CLEANFILES += tidy-files

clean-local:
	rm -rf '$(STAGE)' $(FUZZ_BUILD)

include tests/support/Makefile.am
include tests/slow/bench/Makefile.am
include tests/fixtures/Makefile.am
include tests/live/ftrace/Makefile.am
include tests/slow/guest/Makefile.am
include tests/fast/unit/Makefile.am
include tests/fast/commands/Makefile.am
include tests/fast/plugins/Makefile.am
include tests/live/daemon/Makefile.am
include tests/fast/reading/Makefile.am
include tests/fast/config/Makefile.am
include tests/fast/replay/Makefile.am
include tests/live/docs/Makefile.am
include tests/live/traced/Makefile.am
include tests/slow/fuzz/Makefile.am
include tests/live/property/Makefile.am
include tests/fast/limits/Makefile.am
include tests/live/probes/Makefile.am
include tests/live/perf/Makefile.am
include tests/live/command/Makefile.am
include tests/fast/services/Makefile.am
include tests/fast/types/Makefile.am
include tests/fast/reports/Makefile.am
include tests/live/reports/Makefile.am
include tests/fast/layout/Makefile.am
include tests/live/analysis/Makefile.am
