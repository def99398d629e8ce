ftrace_plugin_libftrace_la_SOURCES += \
	%D%/arguments.c \
	%D%/arguments.h \
	%D%/configured_spans.c \
	%D%/configured_spans.h \
	%D%/counters.c \
	%D%/counters.h \
	%D%/event_fields.c \
	%D%/event_fields.h \
	%D%/event_queue.c \
	%D%/event_queue.h \
	%D%/pairing.c \
	%D%/pairing.h \
	%D%/processes.c \
	%D%/processes.h \
	%D%/setup.c \
	%D%/setup.h \
	%D%/spans.c \
	%D%/spans.h
