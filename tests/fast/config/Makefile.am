CONFIG_TESTS = \
	tests/fast/config/test_forms \
	tests/fast/config/test_parse \
	tests/fast/config/test_schema
check_PROGRAMS += $(CONFIG_TESTS)
TESTS += $(CONFIG_TESTS) tests/fast/config/test_typed_values.py
EXTRA_DIST += tests/fast/config/test_typed_values.py tests/fast/config/judge_schema.py tests/fast/config/samples

tests_fast_config_test_forms_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_config_test_forms_LDADD = $(SUPPORT_LIBS)
tests_fast_config_test_parse_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_config_test_parse_LDADD = $(SUPPORT_LIBS)
tests_fast_config_test_schema_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_fast_config_test_schema_LDADD = $(COMMAND_TEST_LIBS)

.PHONY: update-schema
update-schema: stage
	'$(STAGE)$(bindir)/probesd' --print-schema >$(srcdir)/schemas/session.schema.json
