ftrace_plugin_libftrace_la_SOURCES += \
	%D%/trigger_rules.c \
	%D%/trigger_rules.h \
	%D%/watcher.c \
	%D%/watcher.h
