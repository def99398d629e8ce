# The tests run the programs as installed, in a staging directory of the build tree.
STAGE = $(abs_builddir)/stage

check_PROGRAMS =
check_LTLIBRARIES =
TESTS =
AM_TESTS_ENVIRONMENT = export PROBESD_BINDIR='$(STAGE)$(bindir)' PROBESD_SOURCE_DIR='$(abs_srcdir)' \
	PROBESD_BUILD_DIR='$(abs_builddir)' G_SLICE=always-malloc;

# What a test program needs, beside its own source.
SUPPORT_CPPFLAGS = $(CORE_CPPFLAGS) -I$(srcdir)/tests $(patsubst -I%,-isystem %,$(TEST_CFLAGS))
READING_LIBS = probes-core/libreading.la probes-core/libcore.la schemas/libschemas.la
SUPPORT_LIBS = tests/libsupport.la $(READING_LIBS) $(TEST_LIBS)

check_DATA = stage
.PHONY: stage
stage: all
	$(AM_V_GEN)rm -rf '$(STAGE)' && $(MAKE) $(AM_MAKEFLAGS) -s install DESTDIR='$(STAGE)' >/dev/null 2>stage.log || \
		{ cat stage.log; exit 1; }
CLEANFILES += stage.log

clean-local:
	rm -rf '$(STAGE)' $(FUZZ_BUILD)

include tests/support/Makefile.am
include tests/bench/Makefile.am
include tests/fixtures/Makefile.am
include tests/live/Makefile.am
include tests/guest/Makefile.am
include tests/unit/Makefile.am
include tests/commands/Makefile.am
include tests/plugins/Makefile.am
include tests/daemon/Makefile.am
include tests/analysis/Makefile.am
include tests/config/Makefile.am
include tests/import/Makefile.am
include tests/docs/Makefile.am
include tests/traced/Makefile.am
include tests/fuzz/Makefile.am
include tests/property/Makefile.am
include tests/limits/Makefile.am
