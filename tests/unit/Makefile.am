UNIT_TESTS = \
	tests/unit/test_config \
	tests/unit/test_cpus \
	tests/unit/test_flush_machine \
	tests/unit/test_formats \
	tests/unit/test_page \
	tests/unit/test_text \
	tests/unit/test_trace_reader \
	tests/unit/test_trust \
	tests/unit/test_varint \
	tests/unit/test_writer
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

FTRACE_UNIT_FLAGS = $(SUPPORT_CPPFLAGS) -I$(srcdir)/ftrace-plugin
FTRACE_UNIT_LIBS = ftrace-plugin/libftrace.la $(SUPPORT_LIBS)

tests_unit_test_config_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_unit_test_config_LDADD = $(SUPPORT_LIBS)
tests_unit_test_cpus_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_unit_test_cpus_LDADD = $(FTRACE_UNIT_LIBS)
tests_unit_test_flush_machine_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_unit_test_flush_machine_LDADD = $(FTRACE_UNIT_LIBS)
tests_unit_test_formats_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_unit_test_formats_LDADD = $(FTRACE_UNIT_LIBS)
tests_unit_test_page_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_unit_test_page_LDADD = $(FTRACE_UNIT_LIBS)
tests_unit_test_text_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_unit_test_text_LDADD = $(FTRACE_UNIT_LIBS)
tests_unit_test_trace_reader_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_unit_test_trace_reader_LDADD = $(SUPPORT_LIBS)
tests_unit_test_trust_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_unit_test_trust_LDADD = $(SUPPORT_LIBS)
tests_unit_test_varint_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_unit_test_varint_LDADD = $(FTRACE_UNIT_LIBS)
tests_unit_test_writer_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_unit_test_writer_LDADD = $(SUPPORT_LIBS)
