TYPE_TESTS = \
	tests/fast/types/test_filter \
	tests/fast/types/test_formats \
	tests/fast/types/test_strangers \
	tests/fast/types/test_text
PYTHON_TYPE_TESTS = \
	tests/fast/types/test_addresses.py \
	tests/fast/types/test_machines.py \
	tests/fast/types/test_names.py \
	tests/fast/types/test_perfetto.py
check_PROGRAMS += $(TYPE_TESTS)
TESTS += $(TYPE_TESTS) $(PYTHON_TYPE_TESTS)
EXTRA_DIST += $(PYTHON_TYPE_TESTS) tests/fast/types/recordings.py

tests_fast_types_test_filter_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_fast_types_test_filter_LDADD = $(FTRACE_UNIT_LIBS)
tests_fast_types_test_formats_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_fast_types_test_formats_LDADD = $(FTRACE_UNIT_LIBS)
tests_fast_types_test_text_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_fast_types_test_text_LDADD = $(FTRACE_UNIT_LIBS)
tests_fast_types_test_strangers_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_fast_types_test_strangers_LDADD = $(FTRACE_UNIT_LIBS)
