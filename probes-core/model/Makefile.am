probes_core_libreports_la_SOURCES += \
	%D%/activity.c \
	%D%/activity.h \
	%D%/latencies.c \
	%D%/latencies.h \
	%D%/scheduling.c \
	%D%/scheduling.h \
	%D%/slices.c \
	%D%/slices.h \
	%D%/threads.c \
	%D%/threads.h \
	%D%/value_names.c \
	%D%/value_names.h
