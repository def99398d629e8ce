plugin_LTLIBRARIES += plugins/process_stats.la
plugins_process_stats_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_process_stats_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_process_stats_la_LIBADD = probes-core/libhelpers.la
plugins_process_stats_la_SOURCES = \
	%D%/counters.c \
	%D%/counters.h \
	%D%/plugin.c \
	%D%/stat_file.c \
	%D%/stat_file.h \
	%D%/tree.c \
	%D%/tree.h
