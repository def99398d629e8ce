plugin_LTLIBRARIES += plugins/metatrace.la
plugins_metatrace_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_metatrace_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_metatrace_la_LIBADD = probes-core/libhelpers.la
plugins_metatrace_la_SOURCES = \
	%D%/plugin.c \
	%D%/ring.c \
	%D%/ring.h
