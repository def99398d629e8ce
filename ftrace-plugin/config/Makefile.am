ftrace_plugin_libftrace_la_SOURCES += \
	%D%/filters.c \
	%D%/filters.h \
	%D%/instance_spec.c \
	%D%/instance_spec.h \
	%D%/options.c \
	%D%/options.h \
	%D%/probe_options.c \
	%D%/probe_options.h \
	%D%/restrictions.c \
	%D%/restrictions.h \
	%D%/selection.c \
	%D%/selection.h \
	%D%/settings.c \
	%D%/settings.h \
	%D%/span_options.c \
	%D%/span_options.h \
	%D%/syscalls.c \
	%D%/syscalls.h \
	%D%/threads.c \
	%D%/threads.h
