probes_core_libreports_la_SOURCES += \
	%D%/recent_packets.c \
	%D%/recent_packets.h \
	%D%/screen.c \
	%D%/screen.h \
	%D%/thread_overview.c \
	%D%/thread_overview.h \
	%D%/top.c \
	%D%/top.h
