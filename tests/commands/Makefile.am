check_PROGRAMS += tests/commands/test_fixtures
TESTS += tests/commands/test_fixtures
tests_commands_test_fixtures_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_commands_test_fixtures_LDADD = $(SUPPORT_LIBS)
