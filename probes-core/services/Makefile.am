pkginclude_HEADERS += \
	probes-core/include/probesd/elf_functions.h \
	probes-core/include/probesd/kernel_symbols.h \
	probes-core/include/probesd/pointer_hash.h \
	probes-core/include/probesd/stacks.h \
	probes-core/include/probesd/tracks.h \
	probes-core/include/probesd/unwinder.h

probes_core_libcore_la_SOURCES += \
	probes-core/lib/u64_map.h \
	probes-core/output/digest.h \
	probes-core/output/interner.c \
	probes-core/output/interner.h
