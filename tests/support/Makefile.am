check_LTLIBRARIES += tests/libsupport.la
tests_libsupport_la_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_libsupport_la_SOURCES = \
	tests/support/main.c \
	tests/support/run.c \
	tests/support/run.h \
	tests/support/scratch.c \
	tests/support/scratch.h \
	tests/support/test.c \
	tests/support/test.h \
	tests/support/trace.c \
	tests/support/trace.h
