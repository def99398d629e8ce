noinst_LTLIBRARIES += probes-core/libreports.la
probes_core_libreports_la_CPPFLAGS = $(CORE_CPPFLAGS) $(filter -I%,$(NCURSES_CFLAGS))
probes_core_libreports_la_SOURCES = \
	%D%/analysis.c \
	%D%/analysis.h \
	%D%/call_subscription.c \
	%D%/call_subscription.h \
	%D%/cells.c \
	%D%/cells.h \
	%D%/coverage.c \
	%D%/coverage.h \
	%D%/escape.c \
	%D%/escape.h \
	%D%/faults.c \
	%D%/faults.h \
	%D%/file_calls.c \
	%D%/file_calls.h \
	%D%/file_names.c \
	%D%/file_names.h \
	%D%/filter.c \
	%D%/filter.h \
	%D%/histogram.c \
	%D%/histogram.h \
	%D%/json.c \
	%D%/json.h \
	%D%/listing.c \
	%D%/listing.h \
	%D%/match.c \
	%D%/match.h \
	%D%/printer.c \
	%D%/printer.h \
	%D%/report.c \
	%D%/report.h \
	%D%/report_set.c \
	%D%/report_set.h \
	%D%/row_set.c \
	%D%/row_set.h \
	%D%/samples.c \
	%D%/samples.h \
	%D%/slice_subscription.c \
	%D%/slice_subscription.h \
	%D%/table.c \
	%D%/table.h \
	%D%/table_listing.c \
	%D%/table_listing.h

include %D%/diff/Makefile.am
include %D%/dump/Makefile.am
include %D%/flame/Makefile.am
include %D%/kinds/Makefile.am
include %D%/summary/Makefile.am
include %D%/top/Makefile.am
include %D%/why/Makefile.am
