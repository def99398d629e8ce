probes_core_libreports_la_SOURCES += \
	%D%/kinds.c \
	%D%/kinds.h \
	%D%/runqueue.c
