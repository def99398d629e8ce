check_PROGRAMS += tests/live/services/test_loaded_code
TESTS += tests/live/services/test_loaded_code
tests_live_services_test_loaded_code_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_live_services_test_loaded_code_LDADD = $(SUPPORT_LIBS)
