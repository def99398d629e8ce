probes_core_libreports_la_SOURCES += \
	%D%/activity.c \
	%D%/activity.h \
	%D%/call_site.c \
	%D%/call_site.h \
	%D%/descriptors.c \
	%D%/descriptors.h \
	%D%/distribution.c \
	%D%/distribution.h \
	%D%/pairs.c \
	%D%/pairs.h \
	%D%/scheduling.c \
	%D%/scheduling.h \
	%D%/slices.c \
	%D%/slices.h \
	%D%/syscalls.c \
	%D%/syscalls.h \
	%D%/threads.c \
	%D%/threads.h \
	%D%/time_search.h \
	%D%/timeline.c \
	%D%/timeline.h \
	%D%/value_names.c \
	%D%/value_names.h \
	%D%/worst.c \
	%D%/worst.h
