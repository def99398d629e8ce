# The same code, uninstalled: probesctl links it, and so runs wherever it is put.
noinst_LTLIBRARIES += probes-core/libclient.la
probes_core_libclient_la_CPPFLAGS = $(CORE_CPPFLAGS)
probes_core_libclient_la_LIBADD = probes-core/libprotocol.la probes-core/libreader.la \
	schemas/libschemas.la
probes_core_libclient_la_SOURCES = \
	probes-core/client/client.c \
	probes-core/client/link.c \
	probes-core/client/link.h \
	probes-core/client/packet_stream.c \
	probes-core/client/packet_stream.h \
	probes-core/client/result.h \
	probes-core/client/save.c \
	probes-core/client/trace.c \
	probes-core/client/trace.h

CLIENT_SYMBOLS = $(srcdir)/probes-core/client/libprobesd-client.sym
lib_LTLIBRARIES = libprobesd-client.la
libprobesd_client_la_SOURCES =
libprobesd_client_la_LIBADD = probes-core/libclient.la probes-core/libhelpers.la
libprobesd_client_la_LDFLAGS = -version-info 3:0:2 -Wl,--version-script=$(CLIENT_SYMBOLS)
EXTRA_libprobesd_client_la_DEPENDENCIES = $(CLIENT_SYMBOLS)
EXTRA_DIST += probes-core/client/libprobesd-client.sym

pkginclude_HEADERS += probes-core/include/probesd/client.h
pkgconfig_DATA += probes-core/client/probesd-client.pc
client_exampledir = $(docdir)/examples
dist_client_example_DATA = probes-core/client/examples/prefetch.c
