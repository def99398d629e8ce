pkginclude_HEADERS = \
	probes-core/include/probesd/host.h \
	probes-core/include/probesd/metatrace.h \
	probes-core/include/probesd/options.h \
	probes-core/include/probesd/plugin.h \
	probes-core/include/probesd/topics.h \
	probes-core/include/probesd/writer.h

from_bindir = $(shell realpath -m -s --relative-to='$(bindir)' '$(1)')

CORE_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS) $(COMPRESSION_CFLAGS) \
	-DBINDIR='"$(bindir)"' \
	-DPLUGINS_FROM_BINDIR='"$(call from_bindir,$(plugindir))"' \
	-DPRESETS_FROM_BINDIR='"$(call from_bindir,$(presetdir))"'

noinst_LTLIBRARIES += probes-core/libcore.la
probes_core_libcore_la_CPPFLAGS = $(CORE_CPPFLAGS)
probes_core_libcore_la_LIBADD = $(GLIB_LIBS) $(JANSSON_LIBS) $(COMPRESSION_LIBS) -ldl -lm
probes_core_libcore_la_SOURCES =

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = probes-core/probesd-plugin.pc

include %D%/lib/Makefile.am
include %D%/config/Makefile.am
include %D%/output/Makefile.am
include %D%/services/Makefile.am
include %D%/host/Makefile.am
include %D%/protocol/Makefile.am
include %D%/daemon/Makefile.am
include %D%/client/Makefile.am
include %D%/traced/Makefile.am
include %D%/reader/Makefile.am
include %D%/reports/Makefile.am
include %D%/model/Makefile.am
include %D%/tools/common/Makefile.am
include %D%/tools/probesd/Makefile.am
include %D%/tools/probesctl/Makefile.am
