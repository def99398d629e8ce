probes_core_libcore_la_SOURCES += \
	%D%/config_file.c \
	%D%/config_file.h \
	%D%/describe.c \
	%D%/describe.h \
	%D%/json_file.c \
	%D%/json_file.h \
	%D%/lexer.c \
	%D%/lexer.h \
	%D%/locate.c \
	%D%/locate.h \
	%D%/merge.c \
	%D%/merge.h \
	%D%/schema.c \
	%D%/schema.h \
	%D%/session_options.c \
	%D%/session_options.h \
	%D%/text_format.c \
	%D%/text_format.h \
	%D%/validate.c \
	%D%/validate.h \
	%D%/values.c \
	%D%/values.h
