ftrace_plugin_libftrace_la_SOURCES += \
	%D%/catalog.c \
	%D%/catalog.h \
	%D%/claim.c \
	%D%/claim.h \
	%D%/control_file.c \
	%D%/control_file.h \
	%D%/cpu_stats.c \
	%D%/cpu_stats.h \
	%D%/dynamic_events.c \
	%D%/dynamic_events.h \
	%D%/inotify_watch.c \
	%D%/inotify_watch.h \
	%D%/instance.c \
	%D%/instance.h \
	%D%/journal.c \
	%D%/journal.h \
	%D%/leftovers.c \
	%D%/leftovers.h
