noinst_LTLIBRARIES += probes-core/libanalysis.la
probes_core_libanalysis_la_CPPFLAGS = $(CORE_CPPFLAGS)
probes_core_libanalysis_la_SOURCES = \
	probes-core/analysis/activity.c \
	probes-core/analysis/activity.h \
	probes-core/analysis/dump.c \
	probes-core/analysis/dump.h \
	probes-core/analysis/escape.c \
	probes-core/analysis/escape.h \
	probes-core/analysis/filter.c \
	probes-core/analysis/filter.h \
	probes-core/analysis/json_lines.c \
	probes-core/analysis/latencies.c \
	probes-core/analysis/latencies.h \
	probes-core/analysis/lines.h \
	probes-core/analysis/printer.c \
	probes-core/analysis/printer.h \
	probes-core/analysis/scheduling.c \
	probes-core/analysis/scheduling.h \
	probes-core/analysis/slices.c \
	probes-core/analysis/slices.h \
	probes-core/analysis/styles.c \
	probes-core/analysis/styles.h \
	probes-core/analysis/summary.c \
	probes-core/analysis/summary.h \
	probes-core/analysis/summary_json.c \
	probes-core/analysis/summary_text.c \
	probes-core/analysis/text_lines.c \
	probes-core/analysis/threads.c \
	probes-core/analysis/threads.h \
	probes-core/analysis/words.c \
	probes-core/analysis/words.h

probesctl_SOURCES += \
	probes-core/commands/read_trace.c \
	probes-core/commands/read_trace.h
probesctl_LDADD += probes-core/libanalysis.la
