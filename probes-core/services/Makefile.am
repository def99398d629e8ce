pkginclude_HEADERS += \
	probes-core/include/probesd/elf_functions.h \
	probes-core/include/probesd/kernel_symbols.h \
	probes-core/include/probesd/pointer_hash.h \
	probes-core/include/probesd/stacks.h \
	probes-core/include/probesd/tracks.h \
	probes-core/include/probesd/unwinder.h

probes_core_libcore_la_CPPFLAGS += $(SYMBOLS_CFLAGS)
probes_core_libcore_la_LIBADD += $(SYMBOLS_LIBS) $(DEMANGLE_LIBS)
probes_core_libcore_la_SOURCES += \
	probes-core/lib/u64_map.h \
	probes-core/output/digest.h \
	probes-core/output/interner.c \
	probes-core/output/interner.h \
	probes-core/output/stacks.c \
	probes-core/output/stacks.h \
	%D%/bpf_functions.c \
	%D%/bpf_functions.h \
	%D%/elf/cfi_check.c \
	%D%/elf/cfi_check.h \
	%D%/elf/debug_file.c \
	%D%/elf/debug_file.h \
	%D%/elf/debug_info.c \
	%D%/elf/debug_info.h \
	%D%/elf/demangle.c \
	%D%/elf/demangle.h \
	%D%/elf/eh_frame.c \
	%D%/elf/eh_frame.h \
	%D%/elf/elf_file.c \
	%D%/elf/elf_file.h \
	%D%/elf/go_table.c \
	%D%/elf/go_table.h \
	%D%/elf/leb128.h \
	%D%/elf/symbol_table.c \
	%D%/elf/symbol_table.h \
	%D%/elf_functions.c \
	%D%/elf_functions.h \
	%D%/kallsyms.c \
	%D%/kallsyms.h \
	%D%/kernel_symbols.c \
	%D%/kernel_symbols.h \
	%D%/loaded_code.c \
	%D%/loaded_code.h \
	%D%/services.c \
	%D%/services.h \
	%D%/unwind/code_cache.c \
	%D%/unwind/code_cache.h \
	%D%/unwind/jit_map.c \
	%D%/unwind/jit_map.h \
	%D%/unwind/kept_stacks.c \
	%D%/unwind/kept_stacks.h \
	%D%/unwind/machine.c \
	%D%/unwind/machine.h \
	%D%/unwind/modules.c \
	%D%/unwind/modules.h \
	%D%/unwind/processes.c \
	%D%/unwind/processes.h \
	%D%/unwind/registers.c \
	%D%/unwind/registers.h \
	%D%/unwind/rule.c \
	%D%/unwind/rule.h \
	%D%/unwind/walk.c \
	%D%/unwind/walk.h \
	%D%/unwinder.c \
	%D%/unwinder.h
