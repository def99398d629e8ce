ftrace_plugin_libftrace_la_SOURCES += \
	%D%/cgroup_setup.c \
	%D%/cgroup_setup.h \
	%D%/cgroup_watch.c \
	%D%/cgroup_watch.h \
	%D%/interference.c \
	%D%/interference.h \
	%D%/live.c \
	%D%/live.h \
	%D%/muxer.c \
	%D%/muxer.h \
	%D%/request.c \
	%D%/request.h \
	%D%/scope.c \
	%D%/scope.h \
	%D%/sink.c \
	%D%/sink.h \
	%D%/stats_packet.c \
	%D%/stats_packet.h \
	%D%/syscall_paths.c \
	%D%/syscall_paths.h \
	%D%/thread_filter.c \
	%D%/thread_filter.h
