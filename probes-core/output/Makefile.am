probes_core_libcore_la_SOURCES += \
	%D%/chunk_pool.c \
	%D%/chunk_pool.h \
	%D%/compressor.c \
	%D%/compressor.h \
	%D%/file_draft.c \
	%D%/file_draft.h \
	%D%/file_series.c \
	%D%/file_series.h \
	%D%/file_writer.c \
	%D%/file_writer.h \
	%D%/memory_store.c \
	%D%/memory_store.h \
	%D%/output.c \
	%D%/output.h \
	%D%/trace_file.c \
	%D%/trace_file.h \
	%D%/tracks.c \
	%D%/tracks.h \
	%D%/write_behind.c \
	%D%/write_behind.h \
	%D%/writer.c \
	%D%/writer.h
