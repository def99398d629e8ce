probes_core_libreports_la_SOURCES += \
	%D%/call_tree.c \
	%D%/call_tree.h \
	%D%/folded.c \
	%D%/formats.h \
	%D%/pprof.c \
	%D%/profile.c \
	%D%/profile.h \
	%D%/svg.c

BUILT_SOURCES += schemas/pprof_fields.h schemas/flame-script.inc
EXTRA_DIST += schemas/pprof.proto %D%/flame.js

schemas/pprof_fields.h: schemas/constants.awk schemas/pprof.proto
	$(AM_V_GEN)$(MKDIR_P) schemas && LC_ALL=C $(AWK) -f $^ >$@

# As a C string.
schemas/flame-script.inc: %D%/flame.js
	$(AM_V_GEN)$(MKDIR_P) schemas && sed 's/["\\]/\\&/g; s/.*/"&\\n"/' $< >$@
