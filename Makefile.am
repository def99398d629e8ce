ACLOCAL_AMFLAGS = -I build-aux

plugindir = $(pkglibdir)/plugins
presetdir = $(pkgdatadir)/presets

WARNINGS = -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wold-style-definition -Wwrite-strings -Wvla -Wundef $(WERROR)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNINGS)

# tests/fast/test_includes.py checks which folders each part includes from.
AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(srcdir)/probes-core/include \
	-iquote $(srcdir)/probes-core -iquote $(srcdir)/schemas -isystem schemas \
	$(patsubst -I%,-isystem %,$(GLIB_CFLAGS)) $(PROTOBUF_C_CFLAGS)

PLUGIN_LDFLAGS = -module -avoid-version -Wl,--as-needed

bin_PROGRAMS =
noinst_LTLIBRARIES =
plugin_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES = $(BUILT_SOURCES)
# Where it cannot record, quickstart replays this fixture.
EXTRA_DIST = quickstart tests/fixtures/linux-6.12.tar.xz

dist_doc_DATA = README.md CHANGELOG.md
pagedir = $(docdir)/docs
dist_page_DATA = $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.svg))

include schemas/Makefile.am
include probes-core/Makefile.am
include ftrace-plugin/Makefile.am
include plugins/Makefile.am
include packaging/Makefile.am
if TESTS_ENABLED
include tests/Makefile.am
endif

# Plugins are found by listing their directory, so libtool's descriptions have no use there.
install-data-hook:
	rm -f $(DESTDIR)$(plugindir)/*.la

uninstall-hook:
	for plugin in $(notdir $(plugin_LTLIBRARIES:.la=.so)); do \
		rm -f $(DESTDIR)$(plugindir)/$$plugin; \
	done
