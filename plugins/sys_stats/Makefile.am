plugin_LTLIBRARIES += plugins/sys_stats.la
plugins_sys_stats_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_sys_stats_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_sys_stats_la_LIBADD = probes-core/libhelpers.la
plugins_sys_stats_la_SOURCES = \
	%D%/plugin.c \
	%D%/samplers.c \
	%D%/samplers.h
