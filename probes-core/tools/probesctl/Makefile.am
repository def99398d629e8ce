bin_PROGRAMS += probesctl
probesctl_CPPFLAGS = $(CORE_CPPFLAGS)
probesctl_LDADD = probes-core/libreports.la probes-core/libclient.la probes-core/libcore.la \
	probes-core/libhelpers.la
probesctl_SOURCES = \
	%D%/main.c \
	%D%/read_trace.c \
	%D%/read_trace.h \
	%D%/remote_record.c \
	%D%/remote_record.h
