AC_INIT([probesd], [0.3.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static pic-only])

PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.72])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.13])
PKG_CHECK_MODULES([PROTOBUF_C], [libprotobuf-c >= 1.3])
PKG_CHECK_MODULES([COMPRESSION], [zlib libzstd >= 1.4])
PKG_CHECK_MODULES([FTRACE], [capstone libbpf libelf libtraceevent])
PKG_CHECK_MODULES([SYMBOLS], [libdw libelf liblzma])
PKG_CHECK_MODULES([NCURSES], [ncursesw])
AC_CHECK_LIB([iberty], [rust_demangle], [AC_SUBST([DEMANGLE_LIBS], [-liberty])],
    [AC_MSG_ERROR([libiberty is missing; install libiberty-dev])])
AC_CHECK_PROG([PROTOC_C], [protoc-c], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is missing; install protobuf-c-compiler])])

AC_ARG_ENABLE([tests], [AS_HELP_STRING([--disable-tests], [do without Check])])
AS_IF([test "$enable_tests" != no], [PKG_CHECK_MODULES([TEST], [check >= 0.15 libtraceevent])])
AM_CONDITIONAL([TESTS_ENABLED], [test "$enable_tests" != no])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_WITH([group],
    [AS_HELP_STRING([--with-group=GROUP], [let GROUP use the daemon that systemd starts])])
AS_CASE([$with_group], [yes], [with_group=probesd], [no], [with_group=])
AC_SUBST([DAEMON_GROUP], [$with_group])

AC_CONFIG_FILES([Makefile probes-core/probesd-plugin.pc probes-core/client/probesd-client.pc])
AC_OUTPUT
