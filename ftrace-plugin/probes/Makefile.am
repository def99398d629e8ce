ftrace_plugin_libftrace_la_SOURCES += \
	%D%/elf_symbol.c \
	%D%/elf_symbol.h \
	%D%/probes.c \
	%D%/probes.h
