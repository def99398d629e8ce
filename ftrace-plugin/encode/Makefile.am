ftrace_plugin_libftrace_la_SOURCES += \
	%D%/compact_sched.c \
	%D%/compact_sched.h \
	%D%/encoder.c \
	%D%/encoder.h \
	%D%/encoder_state.h \
	%D%/marker.c \
	%D%/marker.h \
	%D%/message.c \
	%D%/message.h \
	%D%/page.c \
	%D%/page.h \
	%D%/printk.c \
	%D%/printk.h \
	%D%/render.c \
	%D%/render.h \
	%D%/seen_ids.c \
	%D%/seen_ids.h \
	%D%/stack_samples.c \
	%D%/stack_samples.h \
	%D%/switches.c \
	%D%/switches.h \
	%D%/text_cache.c \
	%D%/text_cache.h \
	%D%/values.h \
	%D%/walk.c \
	%D%/watcher.h
