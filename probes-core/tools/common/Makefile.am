probes_core_libcore_la_SOURCES += \
	%D%/flag.c \
	%D%/flag.h \
	%D%/ftrace_flags.c \
	%D%/ftrace_flags.h \
	%D%/install_paths.c \
	%D%/install_paths.h \
	%D%/progress.c \
	%D%/progress.h \
	%D%/record.c \
	%D%/record.h \
	%D%/session_flags.c \
	%D%/session_flags.h \
	%D%/signals.c \
	%D%/signals.h \
	%D%/traced_command.c \
	%D%/traced_command.h
