PROPERTY_TESTS = tests/live/property/test_interleavings tests/live/property/test_records
check_PROGRAMS += $(PROPERTY_TESTS)
TESTS += $(PROPERTY_TESTS)

tests_live_property_test_interleavings_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_live_property_test_interleavings_LDADD = $(FTRACE_UNIT_LIBS)
tests_live_property_test_interleavings_SOURCES = \
	tests/live/ftrace/in_process.c \
	tests/live/ftrace/machine.c \
	tests/live/ftrace/recording.c \
	tests/live/property/interleaving.c \
	tests/live/property/interleaving.h \
	tests/live/property/test_interleavings.c

tests_live_property_test_records_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_live_property_test_records_LDADD = $(FTRACE_UNIT_LIBS)
tests_live_property_test_records_SOURCES = \
	tests/live/property/random_events.c \
	tests/live/property/random_events.h \
	tests/live/property/seeds.h \
	tests/live/property/test_records.c
