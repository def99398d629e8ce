bin_PROGRAMS += probesctl
probesctl_CPPFLAGS = $(CORE_CPPFLAGS)
probesctl_LDADD = probes-core/libreports.la probes-core/libclient.la probes-core/libcore.la \
	probes-core/libhelpers.la $(NCURSES_LIBS)
probesctl_SOURCES = \
	%D%/commands.h \
	%D%/diff.c \
	%D%/dump.c \
	%D%/flame.c \
	%D%/main.c \
	%D%/out_of_memory.c \
	%D%/out_of_memory.h \
	%D%/reading.c \
	%D%/reading.h \
	%D%/remote_record.c \
	%D%/remote_record.h \
	%D%/report.c \
	%D%/summary.c \
	%D%/table_flags.c \
	%D%/table_flags.h \
	%D%/top.c \
	%D%/why.c \
	probes-core/tools/common/thread_stacks.c
