TRACED_TESTS = tests/live/traced/test_perfetto.py tests/live/traced/test_protocol.py
TESTS += $(TRACED_TESTS)
EXTRA_DIST += $(TRACED_TESTS) tests/live/traced/fake_service.py tests/live/traced/producer_case.py

# It records, which would upset the tests that check that tracefs is left as it was found.
TRACED_LOG = tests/live/traced/test_perfetto.py.log
$(TRACED_LOG): | $(addsuffix .log, $(filter tests/live/ftrace/live tests/live/daemon/daemon,$(TESTS)))

tests_fast_plugins_libchecked_la_SOURCES += tests/live/traced/alarm.c tests/live/traced/essential.c
