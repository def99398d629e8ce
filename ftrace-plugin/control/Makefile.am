ftrace_plugin_libftrace_la_SOURCES += \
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
	%D%/stats_packet.h
