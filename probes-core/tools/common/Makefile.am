probes_core_libcore_la_SOURCES += \
	%D%/command_user.c \
	%D%/command_user.h \
	%D%/descendants.c \
	%D%/descendants.h \
	%D%/flag.c \
	%D%/flag.h \
	%D%/ftrace_flags.c \
	%D%/ftrace_flags.h \
	%D%/install_paths.c \
	%D%/install_paths.h \
	%D%/messages.c \
	%D%/messages.h \
	%D%/perf_flags.c \
	%D%/perf_flags.h \
	%D%/progress.c \
	%D%/progress.h \
	%D%/recording.c \
	%D%/recording.h \
	%D%/session_flags.c \
	%D%/session_flags.h \
	%D%/signals.c \
	%D%/signals.h \
	%D%/traced_command.c \
	%D%/traced_command.h \
	%D%/viewer.c \
	%D%/viewer.h
