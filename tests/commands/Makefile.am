COMMAND_TESTS = \
	tests/commands/test_fixtures \
	tests/commands/test_host \
	tests/commands/test_output \
	tests/commands/test_replay_fields \
	tests/commands/test_replay_sched \
	tests/commands/test_replay_stream \
	tests/commands/test_usage
EXTRA_DIST += tests/released

check_PROGRAMS += $(COMMAND_TESTS)
TESTS += $(COMMAND_TESTS)

TESTS += tests/commands/test_terminal.py
EXTRA_DIST += tests/commands/test_terminal.py

check_LTLIBRARIES += tests/commands/libscripted_session.la
tests_commands_libscripted_session_la_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_commands_libscripted_session_la_SOURCES = \
	tests/commands/scripted_session.c \
	tests/commands/scripted_session.h
COMMAND_TEST_LIBS = tests/commands/libscripted_session.la $(SUPPORT_LIBS)

tests_commands_test_fixtures_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_commands_test_fixtures_LDADD = $(COMMAND_TEST_LIBS)
tests_commands_test_host_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_commands_test_host_LDADD = $(COMMAND_TEST_LIBS)
tests_commands_test_output_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_commands_test_output_LDADD = $(COMMAND_TEST_LIBS)
tests_commands_test_replay_fields_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_commands_test_replay_fields_LDADD = $(COMMAND_TEST_LIBS)
tests_commands_test_replay_sched_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_commands_test_replay_sched_LDADD = $(COMMAND_TEST_LIBS)
tests_commands_test_replay_stream_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_commands_test_replay_stream_LDADD = $(COMMAND_TEST_LIBS)
tests_commands_test_usage_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_commands_test_usage_LDADD = $(COMMAND_TEST_LIBS)

# Without -rpath, libtool would make archives of libraries that are not installed.
TEST_PLUGIN_FLAGS = $(PLUGIN_LDFLAGS) -rpath $(plugindir)
check_LTLIBRARIES += \
	tests/commands/plugins/future_abi.la \
	tests/commands/plugins/no_entry.la \
	tests/commands/plugins/scripted.la \
	tests/commands/plugins/short_entry.la
tests_commands_plugins_future_abi_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)
tests_commands_plugins_no_entry_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)
tests_commands_plugins_scripted_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)
tests_commands_plugins_short_entry_la_LDFLAGS = $(TEST_PLUGIN_FLAGS)
