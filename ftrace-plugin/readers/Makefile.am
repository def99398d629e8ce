ftrace_plugin_libftrace_la_SOURCES += \
	%D%/cpu_reader.c \
	%D%/cpu_reader.h \
	%D%/flush_machine.c \
	%D%/flush_machine.h \
	%D%/pending_flush.h \
	%D%/placement.c \
	%D%/placement.h \
	%D%/raw_pipe.c \
	%D%/raw_pipe.h \
	%D%/trace_clock.c \
	%D%/trace_clock.h
