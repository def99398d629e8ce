probes_core_libreports_la_SOURCES += \
	%D%/call_scope.c \
	%D%/call_scope.h \
	%D%/call_text.c \
	%D%/call_text.h \
	%D%/calls.c \
	%D%/calls.h \
	%D%/dump.c \
	%D%/dump.h \
	%D%/event_choice.c \
	%D%/event_choice.h \
	%D%/json_lines.c \
	%D%/lines.h \
	%D%/styles.c \
	%D%/styles.h \
	%D%/text_lines.c \
	%D%/value_lines.c \
	%D%/value_lines.h
probes_core_libreports_la_SOURCES += \
	probes-core/lib/syscall_events.h \
	probes-core/model/number_text.c \
	probes-core/model/number_text.h \
	probes-core/model/signatures.c \
	probes-core/model/signatures.h
