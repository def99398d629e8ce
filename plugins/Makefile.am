PLUGINS_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/plugins

noinst_LTLIBRARIES += plugins/libcommon.la
plugins_libcommon_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_libcommon_la_LIBADD = $(GLIB_LIBS)
plugins_libcommon_la_SOURCES = plugins/common/packet.h plugins/common/pid_namespace.h \
	plugins/common/text_file.c plugins/common/text_file.h

plugin_LTLIBRARIES += plugins/inode_file_map.la
plugins_inode_file_map_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_inode_file_map_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_inode_file_map_la_LIBADD = plugins/libcommon.la
plugins_inode_file_map_la_SOURCES = \
	plugins/inode_file_map/mount_line.c \
	plugins/inode_file_map/mount_line.h \
	plugins/inode_file_map/plugin.c \
	plugins/inode_file_map/search.c \
	plugins/inode_file_map/search.h

plugin_LTLIBRARIES += plugins/kmsg.la
plugins_kmsg_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_kmsg_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_kmsg_la_LIBADD = plugins/libcommon.la
plugins_kmsg_la_SOURCES = \
	plugins/kmsg/plugin.c

plugin_LTLIBRARIES += plugins/metatrace.la
plugins_metatrace_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_metatrace_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_metatrace_la_LIBADD = plugins/libcommon.la
plugins_metatrace_la_SOURCES = \
	plugins/metatrace/plugin.c \
	plugins/metatrace/ring.c \
	plugins/metatrace/ring.h

plugin_LTLIBRARIES += plugins/process_stats.la
plugins_process_stats_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_process_stats_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_process_stats_la_LIBADD = plugins/libcommon.la
plugins_process_stats_la_SOURCES = \
	plugins/process_stats/counters.c \
	plugins/process_stats/counters.h \
	plugins/process_stats/plugin.c \
	plugins/process_stats/stat_file.c \
	plugins/process_stats/stat_file.h \
	plugins/process_stats/tree.c \
	plugins/process_stats/tree.h

plugin_LTLIBRARIES += plugins/sys_stats.la
plugins_sys_stats_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_sys_stats_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_sys_stats_la_LIBADD = plugins/libcommon.la
plugins_sys_stats_la_SOURCES = \
	plugins/sys_stats/plugin.c \
	plugins/sys_stats/samplers.c \
	plugins/sys_stats/samplers.h

plugin_LTLIBRARIES += plugins/system_info.la
plugins_system_info_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_system_info_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_system_info_la_LIBADD = plugins/libcommon.la
plugins_system_info_la_SOURCES = \
	plugins/system_info/plugin.c

exampledir = $(docdir)/examples
dist_example_DATA = plugins/examples/hello.c plugins/examples/sleeper.c
