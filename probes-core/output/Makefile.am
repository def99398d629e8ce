probes_core_libcore_la_SOURCES += \
	probes-core/output/chunk_pool.c \
	probes-core/output/chunk_pool.h \
	probes-core/output/compressor.c \
	probes-core/output/compressor.h \
	probes-core/output/file_draft.c \
	probes-core/output/file_draft.h \
	probes-core/output/file_series.c \
	probes-core/output/file_series.h \
	probes-core/output/file_writer.c \
	probes-core/output/file_writer.h \
	probes-core/output/memory_store.c \
	probes-core/output/memory_store.h \
	probes-core/output/sink.c \
	probes-core/output/sink.h \
	probes-core/output/trace_file.c \
	probes-core/output/trace_file.h \
	probes-core/output/tracks.c \
	probes-core/output/tracks.h \
	probes-core/output/write_behind.c \
	probes-core/output/write_behind.h \
	probes-core/output/writer.c \
	probes-core/output/writer.h
