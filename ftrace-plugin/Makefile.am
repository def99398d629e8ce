FTRACE_CPPFLAGS = $(AM_CPPFLAGS) -iquote $(srcdir)/ftrace-plugin $(FTRACE_CFLAGS) $(SYMBOLS_CFLAGS) \
	$(COMPRESSION_CFLAGS)

plugin_LTLIBRARIES += ftrace-plugin/ftrace.la
ftrace_plugin_ftrace_la_SOURCES = ftrace-plugin/plugin.c
ftrace_plugin_ftrace_la_CPPFLAGS = $(FTRACE_CPPFLAGS)
ftrace_plugin_ftrace_la_LDFLAGS = $(PLUGIN_LDFLAGS)
ftrace_plugin_ftrace_la_LIBADD = ftrace-plugin/libftrace.la probes-core/libhelpers.la schemas/libschemas.la

# All but the entry point, so that the tests can reach inside.
noinst_LTLIBRARIES += ftrace-plugin/libftrace.la
ftrace_plugin_libftrace_la_CPPFLAGS = $(FTRACE_CPPFLAGS)
ftrace_plugin_libftrace_la_LIBADD = $(GLIB_LIBS) $(FTRACE_LIBS) $(SYMBOLS_LIBS) $(COMPRESSION_LIBS)
ftrace_plugin_libftrace_la_SOURCES =

include %D%/config/Makefile.am
include %D%/control/Makefile.am
include %D%/tracefs/Makefile.am
include %D%/probes/Makefile.am
include %D%/formats/Makefile.am
include %D%/readers/Makefile.am
include %D%/encode/Makefile.am
include %D%/spans/Makefile.am
include %D%/triggers/Makefile.am
include %D%/replay/Makefile.am
