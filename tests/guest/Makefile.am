check_PROGRAMS += tests/guest/drain
tests_guest_drain_SOURCES = tests/guest/drain.c

EXTRA_DIST += \
	tests/guest/boot \
	tests/guest/fetch \
	tests/guest/init \
	tests/guest/pack \
	tests/guest/snapshot.sh

AM_TESTS_ENVIRONMENT += export CC='$(CC)';
BOOT_GUEST = $(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/guest/boot
