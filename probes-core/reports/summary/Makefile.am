probes_core_libreports_la_SOURCES += \
	%D%/summary.c \
	%D%/summary.h \
	%D%/summary_json.c \
	%D%/summary_text.c
