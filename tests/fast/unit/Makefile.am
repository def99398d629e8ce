UNIT_TESTS = \
	tests/fast/unit/test_config \
	tests/fast/unit/test_cpus \
	tests/fast/unit/test_flush_machine \
	tests/fast/unit/test_page \
	tests/fast/unit/test_trace_reader \
	tests/fast/unit/test_trust \
	tests/fast/unit/test_varint \
	tests/fast/unit/test_writer
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

FTRACE_UNIT_FLAGS = $(SUPPORT_CPPFLAGS) -iquote $(srcdir)/ftrace-plugin
FTRACE_UNIT_LIBS = ftrace-plugin/libftrace.la $(SUPPORT_LIBS)

tests_fast_unit_test_config_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_unit_test_config_LDADD = $(SUPPORT_LIBS)
tests_fast_unit_test_cpus_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_fast_unit_test_cpus_LDADD = $(FTRACE_UNIT_LIBS)
tests_fast_unit_test_flush_machine_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_fast_unit_test_flush_machine_LDADD = $(FTRACE_UNIT_LIBS)
tests_fast_unit_test_page_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_fast_unit_test_page_LDADD = $(FTRACE_UNIT_LIBS)
tests_fast_unit_test_trace_reader_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_unit_test_trace_reader_LDADD = $(SUPPORT_LIBS)
tests_fast_unit_test_trust_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_unit_test_trust_LDADD = $(SUPPORT_LIBS)
tests_fast_unit_test_varint_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_fast_unit_test_varint_LDADD = $(FTRACE_UNIT_LIBS)
tests_fast_unit_test_writer_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_unit_test_writer_LDADD = $(SUPPORT_LIBS)
