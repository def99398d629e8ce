check_LTLIBRARIES += tests/libsupport.la
tests_libsupport_la_CPPFLAGS = $(SUPPORT_CPPFLAGS)
tests_libsupport_la_SOURCES = \
	tests/support/differential.c \
	tests/support/differential.h \
	tests/support/fake_host.c \
	tests/support/fake_host.h \
	tests/support/fake_ring.c \
	tests/support/fake_ring.h \
	tests/support/fake_snapshot.c \
	tests/support/fake_snapshot.h \
	tests/support/field_match.c \
	tests/support/field_match.h \
	tests/support/main.c \
	tests/support/oracle.c \
	tests/support/oracle.h \
	tests/support/run.c \
	tests/support/run.h \
	tests/support/scratch.c \
	tests/support/scratch.h \
	tests/support/test.c \
	tests/support/test.h \
	tests/support/trace.c \
	tests/support/trace.h \
	tests/support/trace_visitor.c \
	tests/support/trace_visitor.h
