noinst_LTLIBRARIES += probes-core/libdaemon.la
probes_core_libdaemon_la_CPPFLAGS = $(CORE_CPPFLAGS)
probes_core_libdaemon_la_LIBADD = probes-core/libprotocol.la
probes_core_libdaemon_la_SOURCES = \
	%D%/connection.c \
	%D%/connection.h \
	%D%/daemon.c \
	%D%/daemon.h \
	%D%/daemon_state.h \
	%D%/descriptors.c \
	%D%/descriptors.h \
	%D%/limits.c \
	%D%/limits.h \
	%D%/listener.c \
	%D%/listener.h \
	%D%/peer.c \
	%D%/peer.h \
	%D%/plugin_cache.c \
	%D%/plugin_cache.h \
	%D%/requests.c \
	%D%/requests.h \
	%D%/served_session.c \
	%D%/served_session.h \
	%D%/settings.h
