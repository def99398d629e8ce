# The targets are compiled in every build, and linked in one of their own.
check_LTLIBRARIES += tests/fuzz/libtargets.la
tests_fuzz_libtargets_la_CPPFLAGS = $(FTRACE_UNIT_FLAGS) -I$(srcdir)/plugins
tests_fuzz_libtargets_la_SOURCES = \
	plugins/inode_file_map/mount_line.c \
	tests/fuzz/config.c \
	tests/fuzz/control.c \
	tests/fuzz/decoding.c \
	tests/fuzz/decoding.h \
	tests/fuzz/format.c \
	tests/fuzz/kallsyms.c \
	tests/fuzz/main.c \
	tests/fuzz/page.c \
	tests/fuzz/plugins.c \
	tests/fuzz/plugins.h \
	tests/fuzz/printk.c \
	tests/fuzz/proc.c \
	tests/fuzz/target.c \
	tests/fuzz/target.h \
	tests/fuzz/trace.c \
	tests/fuzz/trace_dat.c \
	tests/fuzz/traced.c
EXTRA_DIST += tests/fuzz/run tests/fuzz/seeds.py

EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES =
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_fuzzer_LDADD = tests/fuzz/libtargets.la probes-core/libtraced.la probes-core/libdaemon.la \
	probes-core/libanalysis.la plugins/libcommon.la $(FTRACE_UNIT_LIBS)

FUZZ_BUILD = fuzz-build
FUZZ_CC = clang
FUZZ_CFLAGS = -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all
FUZZ_SECONDS = 600

$(FUZZ_BUILD)/Makefile:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cd $(@D) && \
		$(abs_srcdir)/configure -q --prefix='$(prefix)' CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)'

.PHONY: fuzz check-fuzz run-fuzzer
fuzz: FUZZ_FLAGS = --seconds $(FUZZ_SECONDS)
fuzz check-fuzz: $(FUZZ_BUILD)/Makefile
	$(MAKE) $(AM_MAKEFLAGS) -C $(FUZZ_BUILD) run-fuzzer FUZZ_FLAGS='$(FUZZ_FLAGS)'

run-fuzzer: stage
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) tests/fuzz/fuzzer$(EXEEXT)
	$(AM_V_at)$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/fuzz/run $(FUZZ_FLAGS) $(FUZZ_TARGETS)
