CONFIG_TESTS = \
	tests/config/test_forms \
	tests/config/test_parse \
	tests/config/test_schema
check_PROGRAMS += $(CONFIG_TESTS)
TESTS += $(CONFIG_TESTS)
EXTRA_DIST += tests/config/judge_schema.py tests/config/samples

tests_config_test_forms_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_config_test_forms_LDADD = $(SUPPORT_LIBS)
tests_config_test_parse_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_config_test_parse_LDADD = $(SUPPORT_LIBS)
tests_config_test_schema_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_config_test_schema_LDADD = $(COMMAND_TEST_LIBS)

.PHONY: update-schema
update-schema: stage
	'$(STAGE)$(bindir)/probesd' --print-schema >$(srcdir)/schemas/session.schema.json
