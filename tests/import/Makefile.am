IMPORT_TESTS = tests/import/test_bad_files tests/import/test_conversion tests/import/test_symbols
check_PROGRAMS += $(IMPORT_TESTS)
TESTS += $(IMPORT_TESTS)

check_LTLIBRARIES += tests/import/libsamples.la
tests_import_libsamples_la_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_import_libsamples_la_SOURCES = \
	tests/import/report.c \
	tests/import/report.h \
	tests/import/samples.c \
	tests/import/samples.h

tests_import_test_bad_files_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_import_test_bad_files_LDADD = tests/import/libsamples.la $(SUPPORT_LIBS)
tests_import_test_conversion_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_import_test_conversion_LDADD = tests/import/libsamples.la $(SUPPORT_LIBS)
tests_import_test_symbols_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_import_test_symbols_LDADD = $(FTRACE_UNIT_LIBS)
