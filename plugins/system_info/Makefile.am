plugin_LTLIBRARIES += plugins/system_info.la
plugins_system_info_la_CPPFLAGS = $(PLUGINS_CPPFLAGS)
plugins_system_info_la_LDFLAGS = $(PLUGIN_LDFLAGS)
plugins_system_info_la_LIBADD = probes-core/libhelpers.la
plugins_system_info_la_SOURCES = \
	%D%/plugin.c
