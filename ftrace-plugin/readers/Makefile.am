ftrace_plugin_libftrace_la_SOURCES += \
	%D%/cgroup_events.c \
	%D%/cgroup_events.h \
	%D%/cgroup_members.c \
	%D%/cgroup_members.h \
	%D%/cgroup_pipe.c \
	%D%/cgroup_pipe.h \
	%D%/cpu_reader.c \
	%D%/cpu_reader.h \
	%D%/flush_machine.c \
	%D%/flush_machine.h \
	%D%/page_builder.c \
	%D%/page_builder.h \
	%D%/page_source.h \
	%D%/pending_flush.h \
	%D%/placement.c \
	%D%/placement.h \
	%D%/raw_pipe.c \
	%D%/raw_pipe.h \
	%D%/trace_clock.c \
	%D%/trace_clock.h
