PLUGINS_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/plugins

include %D%/inode_file_map/Makefile.am
include %D%/kmsg/Makefile.am
include %D%/metatrace/Makefile.am
include %D%/perf/Makefile.am
include %D%/process_stats/Makefile.am
include %D%/sys_stats/Makefile.am
include %D%/system_info/Makefile.am

exampledir = $(docdir)/examples
dist_example_DATA = plugins/examples/hello.c plugins/examples/sleeper.c plugins/examples/spans.c
