probes_core_libreports_la_SOURCES += \
	%D%/changes.c \
	%D%/changes.h \
	%D%/diff.c \
	%D%/diff.h
