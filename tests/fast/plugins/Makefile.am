check_PROGRAMS += tests/fast/plugins/test_plugins
TESTS += tests/fast/plugins/test_plugins
tests_fast_plugins_test_plugins_CPPFLAGS = $(SUPPORT_CPPFLAGS) -I$(srcdir)/plugins \
	-DPLUGINS_FROM_BINDIR='"$(call from_bindir,$(plugindir))"' \
	-DINCLUDE_FROM_BINDIR='"$(call from_bindir,$(includedir))"' \
	-DEXAMPLES_FROM_BINDIR='"$(call from_bindir,$(exampledir))"' \
	-DPKGCONFIG_FROM_BINDIR='"$(call from_bindir,$(pkgconfigdir))"'
tests_fast_plugins_test_plugins_LDADD = $(SUPPORT_LIBS)
tests_fast_plugins_test_plugins_SOURCES = \
	plugins/metatrace/ring.c \
	tests/fast/plugins/plugin_test.c \
	tests/fast/plugins/plugin_test.h \
	tests/fast/plugins/test_abi.c \
	tests/fast/plugins/test_delivery.c \
	tests/fast/plugins/test_kit.c \
	tests/fast/plugins/test_metatrace.c \
	tests/fast/plugins/test_process_stats.c \
	tests/fast/plugins/test_small_sources.c \
	tests/fast/plugins/test_sys_stats.c

# The tests build these as an outsider would. This library is never used: it holds them to the
# project's own warnings, and shows clang-tidy how they are compiled.
check_LTLIBRARIES += tests/fast/plugins/libchecked.la
tests_fast_plugins_libchecked_la_CPPFLAGS = $(AM_CPPFLAGS) -Dprobesd_plugin_entry=entry_$(subst -,_,$(basename $(@F)))
tests_fast_plugins_libchecked_la_SOURCES = plugins/examples/hello.c plugins/examples/sleeper.c \
	tests/abi/layout.c tests/fast/plugins/flood.c tests/fast/plugins/misbehaving.c tests/fast/plugins/publisher.c

EXTRA_DIST += tests/abi/v1
