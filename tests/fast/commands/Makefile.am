COMMAND_TESTS = \
	tests/fast/commands/test_fixtures \
	tests/fast/commands/test_host \
	tests/fast/commands/test_output \
	tests/fast/commands/test_replay_fields \
	tests/fast/commands/test_replay_sched \
	tests/fast/commands/test_replay_stream \
	tests/fast/commands/test_usage
EXTRA_DIST += tests/released

check_PROGRAMS += $(COMMAND_TESTS)
TESTS += $(COMMAND_TESTS)

COMMAND_PYTHON_TESTS = \
	tests/fast/commands/test_accidents.py \
	tests/fast/commands/test_command.py \
	tests/fast/commands/test_files.py \
	tests/fast/commands/test_terminal.py
TESTS += $(COMMAND_PYTHON_TESTS)
EXTRA_DIST += $(COMMAND_PYTHON_TESTS) tests/fast/commands/recorder_case.py

check_LTLIBRARIES += tests/fast/commands/libscripted_session.la
tests_fast_commands_libscripted_session_la_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_commands_libscripted_session_la_SOURCES = \
	tests/fast/commands/scripted_session.c \
	tests/fast/commands/scripted_session.h
COMMAND_TEST_LIBS = tests/fast/commands/libscripted_session.la $(SUPPORT_LIBS)

tests_fast_commands_test_fixtures_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_commands_test_fixtures_LDADD = $(COMMAND_TEST_LIBS)
tests_fast_commands_test_host_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_commands_test_host_LDADD = $(COMMAND_TEST_LIBS)
tests_fast_commands_test_output_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_commands_test_output_LDADD = $(COMMAND_TEST_LIBS)
tests_fast_commands_test_replay_fields_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_commands_test_replay_fields_LDADD = $(COMMAND_TEST_LIBS)
tests_fast_commands_test_replay_sched_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_commands_test_replay_sched_LDADD = $(COMMAND_TEST_LIBS)
tests_fast_commands_test_replay_stream_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_commands_test_replay_stream_LDADD = $(COMMAND_TEST_LIBS)
tests_fast_commands_test_usage_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_commands_test_usage_LDADD = $(COMMAND_TEST_LIBS)

# Without -rpath, libtool would make archives of libraries that are not installed.
TEST_PLUGIN_FLAGS = $(PLUGIN_LDFLAGS) -rpath $(plugindir)
check_LTLIBRARIES += \
	tests/fast/commands/plugins/future_abi.la \
	tests/fast/commands/plugins/no_entry.la \
	tests/fast/commands/plugins/scripted.la \
	tests/fast/commands/plugins/short_entry.la
tests_fast_commands_plugins_future_abi_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)
tests_fast_commands_plugins_no_entry_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)
tests_fast_commands_plugins_scripted_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)
tests_fast_commands_plugins_short_entry_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)
