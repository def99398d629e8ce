check_PROGRAMS += tests/fast/services/test_services
TESTS += tests/fast/services/test_services
tests_fast_services_test_services_CPPFLAGS = $(SUPPORT_CPPFLAGS) $(SYMBOLS_CFLAGS) \
	-DINCLUDE_FROM_BINDIR='"$(call from_bindir,$(includedir))"' \
	-DEXAMPLES_FROM_BINDIR='"$(call from_bindir,$(exampledir))"'
tests_fast_services_test_services_LDADD = $(SUPPORT_LIBS)
tests_fast_services_test_services_SOURCES = \
	%D%/stepping.c \
	%D%/stepping.h \
	%D%/suite.c \
	%D%/suite.h \
	%D%/test_files.c \
	%D%/test_kernel_symbols.c \
	%D%/test_tracks.c \
	%D%/test_unwinding.c

# The tests build these in many ways. This library is never used: it holds them to the project's own
# warnings, and shows clang-tidy how they are compiled.
check_LTLIBRARIES += tests/fast/services/libchecked.la
tests_fast_services_libchecked_la_CPPFLAGS = $(AM_CPPFLAGS)
tests_fast_services_libchecked_la_SOURCES = plugins/examples/spans.c %D%/programs/calls.c
EXTRA_DIST += %D%/programs/calls.go %D%/programs/calls.rs

include tests/live/services/Makefile.am
