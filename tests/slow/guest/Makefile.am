check_PROGRAMS += tests/slow/guest/drain
tests_slow_guest_drain_SOURCES = tests/slow/guest/drain.c

GUEST_TESTS = tests/slow/guest/kernel-text tests/slow/guest/linux-6.1 tests/slow/guest/linux-6.12
TESTS += $(GUEST_TESTS)
AM_TESTS_ENVIRONMENT += export CC='$(CC)';

EXTRA_DIST += \
	$(GUEST_TESTS) \
	tests/slow/guest/boot \
	tests/slow/guest/cross-arm64 \
	tests/slow/guest/fetch \
	tests/slow/guest/init \
	tests/slow/guest/live.sh \
	tests/slow/guest/pack \
	tests/slow/guest/record-everything.sh \
	tests/slow/guest/snapshot.sh

# The live tests on one kernel: make check-guest KERNEL=5.10
KERNEL = 6.12
.PHONY: check-guest
check-guest: stage
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) tests/slow/bench/load tests/slow/guest/drain tests/live/ftrace/live
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/slow/guest/boot $(KERNEL) $(srcdir)/tests/slow/guest/live.sh

.PHONY: check-guest-arm64
check-guest-arm64:
	+$(srcdir)/tests/slow/guest/cross-arm64 $(KERNEL) arm64

mostlyclean-local:
	rm -rf arm64
