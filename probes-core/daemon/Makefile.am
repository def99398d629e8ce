noinst_LTLIBRARIES += probes-core/libdaemon.la
probes_core_libdaemon_la_CPPFLAGS = $(CORE_CPPFLAGS)
probes_core_libdaemon_la_LIBADD = probes-core/libcontrol.la
probes_core_libdaemon_la_SOURCES = \
	probes-core/daemon/connection.c \
	probes-core/daemon/connection.h \
	probes-core/daemon/daemon.c \
	probes-core/daemon/daemon.h \
	probes-core/daemon/daemon_state.h \
	probes-core/daemon/descriptors.c \
	probes-core/daemon/descriptors.h \
	probes-core/daemon/limits.c \
	probes-core/daemon/limits.h \
	probes-core/daemon/listener.c \
	probes-core/daemon/listener.h \
	probes-core/daemon/peer.c \
	probes-core/daemon/peer.h \
	probes-core/daemon/requests.c \
	probes-core/daemon/requests.h \
	probes-core/daemon/served_session.c \
	probes-core/daemon/served_session.h \
	probes-core/daemon/warmth.c \
	probes-core/daemon/warmth.h
