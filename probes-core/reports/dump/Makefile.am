probes_core_libreports_la_SOURCES += \
	%D%/dump.c \
	%D%/dump.h \
	%D%/json_lines.c \
	%D%/lines.h \
	%D%/styles.c \
	%D%/styles.h \
	%D%/text_lines.c
