PROPERTY_TESTS = tests/property/test_interleavings tests/property/test_records
check_PROGRAMS += $(PROPERTY_TESTS)
TESTS += $(PROPERTY_TESTS)

tests_property_test_interleavings_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_property_test_interleavings_LDADD = $(FTRACE_UNIT_LIBS)
tests_property_test_interleavings_SOURCES = \
	tests/live/in_process.c \
	tests/live/machine.c \
	tests/live/recording.c \
	tests/property/interleaving.c \
	tests/property/interleaving.h \
	tests/property/test_interleavings.c

tests_property_test_records_CPPFLAGS = $(FTRACE_UNIT_FLAGS)
tests_property_test_records_LDADD = $(FTRACE_UNIT_LIBS)
tests_property_test_records_SOURCES = \
	tests/property/random_events.c \
	tests/property/random_events.h \
	tests/property/seeds.h \
	tests/property/test_records.c
