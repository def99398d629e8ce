# The targets are compiled in every build, and linked in one of their own.
check_LTLIBRARIES += tests/slow/fuzz/libtargets.la
tests_slow_fuzz_libtargets_la_CPPFLAGS = $(FTRACE_UNIT_FLAGS) -I$(srcdir)/plugins
tests_slow_fuzz_libtargets_la_SOURCES = \
	plugins/inode_file_map/mount_line.c \
	tests/slow/fuzz/config.c \
	tests/slow/fuzz/control.c \
	tests/slow/fuzz/decoding.c \
	tests/slow/fuzz/decoding.h \
	tests/slow/fuzz/elf.c \
	tests/slow/fuzz/format.c \
	tests/slow/fuzz/jit_map.c \
	tests/slow/fuzz/kallsyms.c \
	tests/slow/fuzz/main.c \
	tests/slow/fuzz/page.c \
	tests/slow/fuzz/plugins.c \
	tests/slow/fuzz/plugins.h \
	tests/slow/fuzz/printk.c \
	tests/slow/fuzz/proc.c \
	tests/slow/fuzz/target.c \
	tests/slow/fuzz/target.h \
	tests/slow/fuzz/trace.c \
	tests/slow/fuzz/trace_dat.c \
	tests/slow/fuzz/traced.c
EXTRA_DIST += tests/slow/fuzz/run tests/slow/fuzz/seeds.py

EXTRA_PROGRAMS = tests/slow/fuzz/fuzzer
tests_slow_fuzz_fuzzer_SOURCES =
tests_slow_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer
tests_slow_fuzz_fuzzer_LDADD = tests/slow/fuzz/libtargets.la probes-core/libtraced.la probes-core/libdaemon.la \
	probes-core/libreports.la $(FTRACE_UNIT_LIBS)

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
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) tests/slow/fuzz/fuzzer$(EXEEXT)
	$(AM_V_at)$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/slow/fuzz/run $(FUZZ_FLAGS) $(FUZZ_TARGETS)
