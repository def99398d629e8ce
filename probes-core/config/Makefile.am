probes_core_libcore_la_SOURCES += \
	probes-core/config/config_file.c \
	probes-core/config/config_file.h \
	probes-core/config/describe.c \
	probes-core/config/describe.h \
	probes-core/config/json_file.c \
	probes-core/config/json_file.h \
	probes-core/config/lexer.c \
	probes-core/config/lexer.h \
	probes-core/config/locate.c \
	probes-core/config/locate.h \
	probes-core/config/merge.c \
	probes-core/config/merge.h \
	probes-core/config/schema.c \
	probes-core/config/schema.h \
	probes-core/config/session_options.c \
	probes-core/config/session_options.h \
	probes-core/config/text_format.c \
	probes-core/config/text_format.h \
	probes-core/config/units.c \
	probes-core/config/units.h \
	probes-core/config/validate.c \
	probes-core/config/validate.h \
	probes-core/config/values.c \
	probes-core/config/values.h
