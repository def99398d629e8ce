probes_core_libreports_la_SOURCES += \
	%D%/dump.c \
	%D%/dump.h \
	%D%/event_choice.c \
	%D%/event_choice.h \
	%D%/json_lines.c \
	%D%/lines.h \
	%D%/styles.c \
	%D%/styles.h \
	%D%/text_lines.c
probes_core_libreports_la_SOURCES += probes-core/reports/faults.c probes-core/reports/faults.h
