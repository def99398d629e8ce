probes_core_libreports_la_SOURCES += \
	%D%/cpu.c \
	%D%/disk.c \
	%D%/files.c \
	%D%/irq.c \
	%D%/kinds.c \
	%D%/kinds.h \
	%D%/memory.c \
	%D%/net.c \
	%D%/pairing.c \
	%D%/pairing.h \
	%D%/processes.c \
	%D%/runqueue.c \
	%D%/spans.c \
	%D%/syscalls.c \
	%D%/waits.c
