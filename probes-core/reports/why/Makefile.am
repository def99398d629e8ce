probes_core_libreports_la_SOURCES += \
	%D%/critical_path.c \
	%D%/critical_path.h \
	%D%/explanation.c \
	%D%/explanation.h \
	%D%/history.c \
	%D%/history.h \
	%D%/sentences.c \
	%D%/sentences.h \
	%D%/stalls.c \
	%D%/stalls.h \
	%D%/wake_sources.c \
	%D%/wake_sources.h \
	%D%/why.c \
	%D%/why.h \
	%D%/why_views.c \
	%D%/why_views.h
