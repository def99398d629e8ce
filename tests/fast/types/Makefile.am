TYPE_TESTS = \
	tests/fast/types/test_formats \
	tests/fast/types/test_text
check_PROGRAMS += $(TYPE_TESTS)
TESTS += $(TYPE_TESTS)

tests_fast_types_test_formats_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_fast_types_test_formats_LDADD = $(FTRACE_UNIT_LIBS)
tests_fast_types_test_text_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_fast_types_test_text_LDADD = $(FTRACE_UNIT_LIBS)
