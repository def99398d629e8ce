plugin_LTLIBRARIES += plugins/kmsg.la
plugins_kmsg_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_kmsg_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_kmsg_la_LIBADD = probes-core/libhelpers.la
plugins_kmsg_la_SOURCES = \
	%D%/plugin.c
