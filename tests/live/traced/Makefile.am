TRACED_TESTS = tests/live/traced/test_perfetto.py tests/live/traced/test_protocol.py
TESTS += $(TRACED_TESTS)
EXTRA_DIST += $(TRACED_TESTS) tests/live/traced/fake_service.py tests/live/traced/producer_case.py

tests_fast_plugins_libchecked_la_SOURCES += tests/live/traced/alarm.c tests/live/traced/essential.c
