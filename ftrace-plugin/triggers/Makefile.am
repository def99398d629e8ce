ftrace_plugin_libftrace_la_SOURCES += \
	%D%/event_triggers.c \
	%D%/event_triggers.h
