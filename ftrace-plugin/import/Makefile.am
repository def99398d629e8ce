ftrace_plugin_libftrace_la_CPPFLAGS += $(COMPRESSION_CFLAGS)
ftrace_plugin_libftrace_la_LIBADD += $(COMPRESSION_LIBS)
ftrace_plugin_libftrace_la_SOURCES += \
	ftrace-plugin/import/bounds.h \
	ftrace-plugin/import/cursor.c \
	ftrace-plugin/import/cursor.h \
	ftrace-plugin/import/dat_file.h \
	ftrace-plugin/import/dat_metadata.c \
	ftrace-plugin/import/dat_options.c \
	ftrace-plugin/import/dat_versions.c \
	ftrace-plugin/import/expander.c \
	ftrace-plugin/import/expander.h \
	ftrace-plugin/import/merger.c \
	ftrace-plugin/import/merger.h \
	ftrace-plugin/import/page_stream.c \
	ftrace-plugin/import/page_stream.h \
	ftrace-plugin/import/recording.c \
	ftrace-plugin/import/recording.h \
	ftrace-plugin/import/snapshot.c \
	ftrace-plugin/import/snapshot.h \
	ftrace-plugin/import/survey.c \
	ftrace-plugin/import/survey.h \
	ftrace-plugin/import/symbol_loader.c \
	ftrace-plugin/import/symbol_loader.h \
	ftrace-plugin/import/trace_dat.c \
	ftrace-plugin/import/trace_dat.h
