ftrace_plugin_libftrace_la_SOURCES += \
	%D%/arm64.c \
	%D%/call_events.c \
	%D%/call_events.h \
	%D%/call_stacks.c \
	%D%/call_stacks.h \
	%D%/calls.c \
	%D%/calls.h \
	%D%/control_flow.c \
	%D%/control_flow.h \
	%D%/definitions.c \
	%D%/definitions.h \
	%D%/elf_code.c \
	%D%/elf_code.h \
	%D%/find_file.c \
	%D%/find_file.h \
	%D%/functions.c \
	%D%/functions.h \
	%D%/instruction.h \
	%D%/own_code.c \
	%D%/own_code.h \
	%D%/probe.h \
	%D%/probes.c \
	%D%/probes.h \
	%D%/user_probe.c \
	%D%/user_probe.h \
	%D%/x86_64.c
