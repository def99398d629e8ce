noinst_LTLIBRARIES += probes-core/libreports.la
probes_core_libreports_la_CPPFLAGS = $(CORE_CPPFLAGS)
probes_core_libreports_la_SOURCES = \
	%D%/escape.c \
	%D%/escape.h \
	%D%/filter.c \
	%D%/filter.h \
	%D%/printer.c \
	%D%/printer.h

include %D%/dump/Makefile.am
include %D%/summary/Makefile.am
