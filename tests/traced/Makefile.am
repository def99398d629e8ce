TRACED_TESTS = tests/traced/test_perfetto.py tests/traced/test_protocol.py
TESTS += $(TRACED_TESTS)
EXTRA_DIST += $(TRACED_TESTS) tests/traced/fake_service.py tests/traced/producer_case.py

# It records, which would upset the tests that check that tracefs is left as it was found.
TRACED_LOG = tests/traced/test_perfetto.py.log
$(TRACED_LOG): | $(addsuffix .log, $(filter tests/live/live tests/daemon/daemon,$(TESTS)))

tests_plugins_libchecked_la_SOURCES += tests/traced/alarm.c tests/traced/essential.c
