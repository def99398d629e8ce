plugin_LTLIBRARIES += plugins/process_stats.la
plugins_process_stats_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_process_stats_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_process_stats_la_LIBADD = probes-core/libhelpers.la
plugins_process_stats_la_SOURCES = \
	%D%/arguments.c \
	%D%/arguments.h \
	%D%/cgroups.c \
	%D%/cgroups.h \
	%D%/counters.c \
	%D%/counters.h \
	%D%/exits.c \
	%D%/exits.h \
	%D%/lifetimes.c \
	%D%/lifetimes.h \
	%D%/open_files.c \
	%D%/open_files.h \
	%D%/plugin.c \
	%D%/stat_file.c \
	%D%/stat_file.h \
	%D%/tree.c \
	%D%/tree.h \
	probes-core/lib/task_events.h
