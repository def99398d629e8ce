plugin_LTLIBRARIES += plugins/inode_file_map.la
plugins_inode_file_map_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_inode_file_map_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_inode_file_map_la_LIBADD = probes-core/libhelpers.la
plugins_inode_file_map_la_SOURCES = \
	%D%/by_number.c \
	%D%/by_number.h \
	%D%/mount_line.c \
	%D%/mount_line.h \
	%D%/overlay.c \
	%D%/overlay.h \
	%D%/plugin.c \
	%D%/search.c \
	%D%/search.h \
	probes-core/lib/subvolume.h
