ftrace_plugin_libftrace_la_SOURCES += \
	%D%/addresses.c \
	%D%/addresses.h \
	%D%/event_layout.c \
	%D%/event_layout.h \
	%D%/format.c \
	%D%/format.h \
	%D%/meaning.c \
	%D%/meaning.h \
	%D%/print_format.c \
	%D%/print_format.h \
	%D%/symbols.c \
	%D%/symbols.h \
	%D%/table.c \
	%D%/table.h \
	%D%/translation.c \
	%D%/translation.h \
	%D%/typed_events.c \
	%D%/typed_events.h
